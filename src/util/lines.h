/* SPDX-License-Identifier: MIT */
/* Reads a file or a pipe by lines of bounded length, and can look ahead in either. */
#pragma once

#include <iconv.h>
#include <stdbool.h>
#include <sys/types.h>

#define LINE_LENGTH_LIMIT ((size_t)16 << 20)
/* Holds 65,536 clients with the longest of commands. */
#define JSON_LINE_LIMIT ((size_t)1 << 30)
#define PIPE_LOOK_AHEAD ((size_t)1 << 20)

struct byte_span {
	const char *bytes;
	size_t length;
};

enum line_encoding { ENCODING_UNSEEN, ENCODING_BYTES, ENCODING_UTF16_LE, ENCODING_UTF16_BE };

/* Set FD, which stays the caller's, and zero the rest. */
struct lines {
	int fd;
	/*
	 * Set this before the first line for text that Windows or a spreadsheet may have saved: CR
	 * and CRLF end lines too, and UTF-16 with a byte order mark is given as UTF-8.
	 */
	bool any_text;
	/* A line that starts so may be as long as JSON_LINE_LIMIT; or NULL. */
	const char *long_start;
	bool unended; /* the line last taken had no line end */
	enum line_encoding encoding;

	char *data;
	size_t capacity;
	size_t start; /* of the bytes that have been read and not yet taken */
	size_t end;
	bool ended;
	bool after_return;
	iconv_t decoder;
	char *decoded;
	size_t decoded_capacity;

	bool is_fork;
	struct lines *pipe; /* the reader whose buffer a fork reads; NULL on a file */
	off_t offset; /* of a fork's next read, in the file or in that buffer */
};

/*
 * These two return a negative errno on failure: -EINTR after a stop signal. The bytes last until
 * the next call on INPUT or on a fork of INPUT.
 */

/* Shows at least LENGTH undecoded bytes, unless the input ends first, and takes none. */
int lines_peek(struct lines *input, size_t length, struct byte_span *ahead);
/*
 * Takes a line, without its line end. Returns 1, or 0 at the end; -E2BIG past the limit; -ENOTSUP
 * if the C library cannot convert UTF-16; -EILSEQ for a line of invalid UTF-16, which is skipped.
 */
int lines_next(struct lines *input, struct byte_span *line);

/* After -E2BIG: drops as much as the limit allows, so that the rest is read as a line. */
void lines_skip_long_line(struct lines *input);
/* Before the first line: the program that unpacks INPUT if that is compressed, else NULL. */
const char *lines_unpacker(struct lines *input);

/*
 * A second reader of what INPUT, which is no fork itself, has not taken. A fork reads a file to
 * the end, and fails with -ENOBUFS after PIPE_LOOK_AHEAD bytes of a pipe. Free the fork before
 * INPUT is read again.
 */
struct lines lines_fork(struct lines *input);
void lines_free(struct lines *input);
