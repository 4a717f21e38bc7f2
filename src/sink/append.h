/* SPDX-License-Identifier: MIT */
/*
 * Adding whole lines to a file that others may append to, rotate or truncate at the same time.
 * Each addition is one write under flock(), and is taken back if it falls short.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "util/buffer.h"

struct append_spec {
	const char *path;
	int64_t deadline; /* how long to wait for the lock */
	/*
	 * Whether the lines may be added to a file that starts with HEAD; if not, it says why.
	 * HEAD is at least the first line, within the limits of util/lines.h, ends in a NUL, and
	 * may be changed. Asked whenever the path leads to a file that is new to us and not empty.
	 */
	bool (*accepts)(void *context, char *head, size_t length);
	void *context;
	/* The header goes before any lines that do not directly follow our own, not only on top. */
	bool repeats_header;
};

/* Creates or checks the file, and adds nothing. NULL if it cannot be used, which is reported. */
struct appender *append_open(const struct append_spec *spec);
/*
 * Adds LINES, after HEADER if one is due. If the lock is held past the deadline, they wait for a
 * later call. False if that or anything else has failed for good; close the appender then.
 */
bool append_write(struct appender *appender, const struct buffer *header,
		  const struct buffer *lines);
/* False if lines are left that cannot be added. Every failure is reported by now. */
bool append_close(struct appender *appender);
