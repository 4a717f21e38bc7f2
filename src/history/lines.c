/* SPDX-License-Identifier: MIT */
#include "history/lines.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>

#include "util/alloc.h"
#include "util/clock.h"
#include "util/message.h"
#include "util/signals.h"

#define CHUNK_SIZE (64 << 10)

/* Takes what a pipe has now, so that a live recording is replayed as it comes. */
static ssize_t read_some(int fd, char *bytes, size_t size)
{
	struct pollfd readable = { .fd = fd, .events = POLLIN };

	while (!signals_stopping()) {
		if (signals_poll(&readable, 1, HOUR) <= 0)
			continue;

		const ssize_t length = read(fd, bytes, size);
		if (length >= 0)
			return length;
		if (errno != EINTR && errno != EAGAIN)
			return -errno;
	}
	return -EINTR;
}

static int read_more(struct lines *input)
{
	if (input->start > 0) {
		input->end -= input->start;
		memmove(input->data, input->data + input->start, input->end);
		input->start = 0;
	}
	input->data = xreserve(input->data, &input->capacity, input->end + CHUNK_SIZE, 1);

	const ssize_t length = read_some(input->fd, input->data + input->end, CHUNK_SIZE);
	if (length < 0)
		return (int)length;
	input->end += (size_t)length;
	input->ended = length == 0;
	return 0;
}

int lines_peek(struct lines *input, size_t length, struct byte_span *ahead)
{
	while (input->end - input->start < length && !input->ended) {
		const int error = read_more(input);

		if (error < 0)
			return error;
	}
	*ahead = (struct byte_span){ input->data + input->start, input->end - input->start };
	return 0;
}

int lines_next(struct lines *input, struct byte_span *line)
{
	size_t searched = 0;

	for (;;) {
		const int error = lines_peek(input, searched + 1, line);
		if (error < 0)
			return error;

		const char *newline = memchr(line->bytes + searched, '\n', line->length - searched);
		if (newline)
			line->length = (size_t)(newline - line->bytes);
		if (line->length > INPUT_LINE_LIMIT)
			return -E2BIG;
		if (newline || input->ended) {
			input->start += line->length + (newline != NULL);
			return newline || line->length > 0;
		}
		searched = line->length;
	}
}

static ssize_t read_for_stream(void *cookie, char *bytes, size_t size)
{
	struct lines *input = cookie;
	struct byte_span ahead;
	const int error = lines_peek(input, 1, &ahead);

	if (error < 0) {
		errno = -error;
		return -1;
	}
	size = MIN(size, ahead.length);
	memcpy(bytes, ahead.bytes, size);
	input->start += size;
	return (ssize_t)size;
}

FILE *lines_stream(struct lines *input)
{
	/* A stream on a file is one that its reader can seek in. */
	const bool rewound = lseek(input->fd, -(off_t)(input->end - input->start), SEEK_CUR) >= 0;
	FILE *stream = rewound ? fdopen(fcntl(input->fd, F_DUPFD_CLOEXEC, 0), "r")
			       : fopencookie(input, "r",
					     (cookie_io_functions_t){ .read = read_for_stream });

	if (!stream)
		die(STATUS_IO, "cannot read the log: %s", strerror(errno));
	return stream;
}

void lines_free(struct lines *input)
{
	free(TAKE(input->data));
}
