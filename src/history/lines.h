/* SPDX-License-Identifier: MIT */
/* A file or a pipe that can be looked at before it is read, and read by lines of bounded length. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdio.h>
#include <sys/types.h>

#define INPUT_LINE_LIMIT (16 << 20)

/* Set FD, which stays the caller's, and zero the rest. */
struct lines {
	int fd;
	char *data;
	size_t capacity;
	size_t start; /* of what has been read and not yet taken */
	size_t end;
	bool ended;
};

struct byte_span {
	const char *bytes;
	size_t length;
};

/* These return a negative errno on failure: -EINTR after a stop signal. */

/* Shows at least LENGTH bytes, unless the input ends first, and takes none. */
int lines_peek(struct lines *input, size_t length, struct byte_span *ahead);
/* Takes a line, without its newline. Returns 1, or 0 at the end; -E2BIG past the limit. */
int lines_next(struct lines *input, struct byte_span *line);
/* A stream of all that has not been taken, to be closed before INPUT is freed. */
FILE *lines_stream(struct lines *input);
void lines_free(struct lines *input);
