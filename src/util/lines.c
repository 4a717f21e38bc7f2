/* SPDX-License-Identifier: MIT */
#include "util/lines.h"

#include <errno.h>
#include <string.h>

#include "util/alloc.h"
#include "util/clock.h"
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

/* A pipe gives its bytes only once, so a fork has the first reader keep them. */
static ssize_t read_for_fork(struct lines *fork, char *bytes, size_t size)
{
	struct lines *pipe = fork->pipe;
	const size_t offset = (size_t)fork->offset;

	if (signals_stopping())
		return -EINTR;
	if (!pipe) {
		const ssize_t length = pread(fork->fd, bytes, size, fork->offset);

		return length < 0 ? -errno : length;
	}
	if (offset >= PIPE_LOOK_AHEAD)
		return -ENOBUFS;

	struct byte_span kept;
	const int error = lines_peek(pipe, offset + 1, &kept);
	if (error < 0)
		return error;
	size = MIN(size, kept.length - offset);
	memcpy(bytes, kept.bytes + offset, size);
	return (ssize_t)size;
}

static int read_more(struct lines *input)
{
	if (input->start > 0) {
		input->end -= input->start;
		memmove(input->data, input->data + input->start, input->end);
		input->start = 0;
	}
	input->data = xreserve(input->data, &input->capacity, input->end + CHUNK_SIZE, 1);

	char *space = input->data + input->end;
	const ssize_t length = input->is_fork ? read_for_fork(input, space, CHUNK_SIZE)
					      : read_some(input->fd, space, CHUNK_SIZE);
	if (length < 0)
		return (int)length;
	input->end += (size_t)length;
	input->offset += length;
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
	*ahead = (struct byte_span){ input->data ? input->data + input->start : "",
				     input->end - input->start };
	return 0;
}

/* nvidia-smi's output is UTF-16 when PowerShell redirects it, as is Excel's "Unicode text". */
static int take_byte_order_mark(struct lines *input)
{
	struct byte_span start = { "", 0 };
	const int error = input->any_text ? lines_peek(input, 2, &start) : 0;

	if (error < 0)
		return error;
	input->encoding = ENCODING_BYTES;
	if (start.length >= 2 && memcmp(start.bytes, "\xff\xfe", 2) == 0)
		input->encoding = ENCODING_UTF16_LE;
	if (start.length >= 2 && memcmp(start.bytes, "\xfe\xff", 2) == 0)
		input->encoding = ENCODING_UTF16_BE;
	if (input->encoding != ENCODING_BYTES)
		input->start += 2;
	return 0;
}

static size_t unit_size(const struct lines *input)
{
	return input->encoding == ENCODING_BYTES ? 1 : 2;
}

static unsigned int unit_at(const struct lines *input, const char *at)
{
	const unsigned char *bytes = (const unsigned char *)at;

	if (input->encoding == ENCODING_BYTES)
		return bytes[0];
	return input->encoding == ENCODING_UTF16_LE ? bytes[1] << 8 | bytes[0]
						    : bytes[0] << 8 | bytes[1];
}

/* The offset of the first line end in TEXT after FROM, or else of the end of the whole units. */
static size_t find_line_end(const struct lines *input, struct byte_span text, size_t from)
{
	const size_t step = unit_size(input);

	if (!input->any_text) {
		const char *newline = memchr(text.bytes + from, '\n', text.length - from);

		return newline ? (size_t)(newline - text.bytes) : text.length;
	}
	/* In steps, so that a file with only one kind of line end is not searched far for the
	 * other. */
	for (size_t span; step == 1 && (span = MIN(text.length - from, 512)); from += span) {
		const char *start = text.bytes + from, *newline = memchr(start, '\n', span);
		const char *end =
			memchr(start, '\r', newline ? (size_t)(newline - start) : span) ?: newline;

		if (end)
			return (size_t)(end - text.bytes);
	}
	for (; from + step <= text.length; from += step) {
		const unsigned int unit = unit_at(input, text.bytes + from);

		if (unit == '\n' || unit == '\r')
			break;
	}
	return from;
}

static int take_undecoded_line(struct lines *input, struct byte_span *line)
{
	const size_t step = unit_size(input);

	for (size_t length = 0;;) {
		const int error = lines_peek(input, length + step, line);
		if (error < 0)
			return error;

		length = find_line_end(input, *line, length);
		if (length > LINE_LENGTH_LIMIT * step &&
		    (length > JSON_LINE_LIMIT || !input->long_start ||
		     memcmp(line->bytes, input->long_start, strlen(input->long_start)) != 0))
			return -E2BIG;

		const bool has_end = length + step <= line->length;
		if (!has_end && !input->ended)
			continue;

		const unsigned int end = has_end ? unit_at(input, line->bytes + length) : 0;
		const bool ends_crlf = input->after_return && length == 0 && end == '\n';

		input->start += has_end ? length + step : line->length;
		input->after_return = end == '\r';
		if (ends_crlf)
			continue;
		line->length = length;
		input->unended |= !has_end && length > 0;
		return has_end || length > 0;
	}
}

static int decode_utf16(struct lines *input, struct byte_span *line)
{
	if (!input->decoder) {
		iconv_t decoder = iconv_open(
			"UTF-8", input->encoding == ENCODING_UTF16_LE ? "UTF-16LE" : "UTF-16BE");

		if ((intptr_t)decoder == -1)
			return -ENOTSUP;
		input->decoder = decoder;
	}

	/* Two bytes of UTF-16 become at most three. */
	size_t room = line->length / 2 * 3 + 1;
	input->decoded = xreserve(input->decoded, &input->decoded_capacity, room, 1);

	char *from = (char *)(uintptr_t)line->bytes, *to = input->decoded;
	if (iconv(input->decoder, &from, &line->length, &to, &room) == (size_t)-1)
		return -EILSEQ;
	*line = (struct byte_span){ input->decoded, (size_t)(to - input->decoded) };
	return line->length > LINE_LENGTH_LIMIT ? -E2BIG : 1;
}

int lines_next(struct lines *input, struct byte_span *line)
{
	const int error = input->encoding == ENCODING_UNSEEN ? take_byte_order_mark(input) : 0;
	const int result = error ?: take_undecoded_line(input, line);

	return result > 0 && input->encoding != ENCODING_BYTES ? decode_utf16(input, line) : result;
}

const char *lines_unpacker(struct lines *input)
{
	static const struct {
		const char *magic;
		const char *program;
	} kinds[] = {
		{ "\x1f\x8b", "zcat" },
		{ "\x28\xb5\x2f\xfd", "zstdcat" },
		{ "\3757zXZ", "xzcat" },
		{ "BZh9", "bzcat" },
	};
	struct byte_span start = { "", 0 };

	lines_peek(input, 1, &start);
	for (size_t i = 0; i < ARRAY_SIZE(kinds); i++) {
		const size_t length = strlen(kinds[i].magic);

		if (start.length >= length && memcmp(start.bytes, kinds[i].magic, length) == 0)
			return kinds[i].program;
	}
	return NULL;
}

void lines_skip_long_line(struct lines *input)
{
	input->start += MIN(input->end - input->start, LINE_LENGTH_LIMIT * unit_size(input));
}

struct lines lines_fork(struct lines *input)
{
	const off_t position = lseek(input->fd, 0, SEEK_CUR);

	return (struct lines){
		.fd = input->fd,
		.any_text = input->any_text,
		.long_start = input->long_start,
		.encoding = input->encoding,
		.after_return = input->after_return,
		.is_fork = true,
		.pipe = position < 0 ? input : NULL,
		.offset = position < 0 ? 0 : position - (off_t)(input->end - input->start),
	};
}

void lines_free(struct lines *input)
{
	if (input->decoder)
		iconv_close(TAKE(input->decoder));
	free(TAKE(input->decoded));
	free(TAKE(input->data));
}
