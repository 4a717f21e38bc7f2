/* SPDX-License-Identifier: MIT */
#include "sink/sink.h"

#include <errno.h>
#include <signal.h>
#include <string.h>

#include "sink/append.h"
#include "sink/replace.h"
#include "util/alloc.h"
#include "util/message.h"
#include "util/signals.h"

struct sink {
	struct sink_spec spec;
	struct appender *appender;
	bool started;
	struct buffer joined;
};

static void do_nothing(UNUSED int number)
{
}

/* A handler rather than SIG_IGN, which the child of `record -- CMD` would inherit. */
void sink_catch_write_signals(void)
{
	static const int numbers[] = { SIGPIPE, SIGXFSZ };
	const struct sigaction action = { .sa_handler = do_nothing, .sa_flags = SA_RESTART };

	for (size_t i = 0; i < ARRAY_SIZE(numbers); i++) {
		struct sigaction before;

		if (sigaction(numbers[i], &action, &before) == 0 && before.sa_handler != SIG_DFL)
			sigaction(numbers[i], &before, NULL);
	}
}

struct sink *sink_open(const struct sink_spec *spec)
{
	AUTO(freep) struct sink *sink = xcalloc(1, sizeof(*sink));

	sink->spec = *spec;
	if (spec->append) {
		sink->appender = append_open(&(struct append_spec){ .path = spec->append,
								    .deadline = spec->deadline,
								    .accepts = spec->accepts,
								    .context = spec->context });
		return sink->appender ? TAKE(sink) : NULL;
	}
	if (spec->write)
		return replace_check(spec->write) ? TAKE(sink) : NULL;
	sink_catch_write_signals();
	return TAKE(sink);
}

static bool is_writable(int fd, int timeout_ms)
{
	return poll(&(struct pollfd){ .fd = fd, .events = POLLOUT }, 1, timeout_ms) > 0;
}

/*
 * Like write_all(), but a stop signal ends it at a line's end if the reader is not reading.
 * Only a second signal makes it give up in the middle of a line.
 */
static int write_lines(int fd, const char *bytes, size_t length)
{
	for (size_t done = 0; done < length;) {
		const bool stopping = signals_stopping();
		size_t size = length - done;

		if (stopping) {
			const char *end = memchr(bytes + done, '\n', size);

			if ((!done || bytes[done - 1] == '\n') && !is_writable(fd, 100))
				return -EINTR;
			size = end ? (size_t)(end + 1 - bytes) - done : size;
		}

		const ssize_t written = write(fd, bytes + done, size);
		if (written >= 0)
			done += written;
		else if (errno == EAGAIN)
			is_writable(fd, -1);
		else if (errno != EINTR || stopping)
			return -errno;
	}
	return 0;
}

enum sink_result sink_write(struct sink *sink, const struct buffer *header,
			    const struct buffer *rows)
{
	const struct buffer *all = rows;

	if (sink->appender)
		return append_write(sink->appender, header, rows) ? SINK_WRITTEN : SINK_FAILED;

	if (header->length && (!sink->started || sink->spec.write)) {
		buffer_truncate(&sink->joined, 0);
		buffer_add(&sink->joined, header->data, header->length);
		buffer_add(&sink->joined, rows->data, rows->length);
		all = &sink->joined;
	}
	sink->started = true;
	if (sink->spec.write)
		return replace_file(sink->spec.write, all->data, all->length) ? SINK_WRITTEN
									      : SINK_FAILED;

	const int error = write_lines(sink->spec.fd, all->data, all->length);
	if (!error)
		return SINK_WRITTEN;
	if (error == -EPIPE || error == -EINTR)
		return SINK_ENDED;
	message("cannot write the output: %s", strerror(-error));
	return SINK_FAILED;
}

void sink_close(struct sink *sink)
{
	append_close(sink->appender);
	buffer_free(&sink->joined);
	free(sink);
}
