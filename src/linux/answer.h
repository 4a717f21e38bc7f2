/* SPDX-License-Identifier: MIT */
/*
 * What a library or an ioctl answered, kept in a snapshot as one text file for each KEY, such as
 * "nvml/system/nvmlInit_v2". The first line is the return code, and each of the others one output:
 * in hexadecimal, or after a quotation mark if all of its bytes are printable.
 *
 * A snapshot may come from anyone, so callers check every size. Any thread may call these.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "util/buffer.h"

#define ANSWER_PART_LIMIT 10

/* A zeroed answer has no parts. */
struct answer {
	int64_t code;
	size_t n_parts;
	struct buffer parts[ANSWER_PART_LIMIT];
};

void answer_add(struct answer *answer, const void *bytes, size_t length);
void answer_free(struct answer *answer);

/* Whether a snapshot is being taken. The next two do nothing otherwise. */
bool answer_is_wanted(void);
/* Call this before asking, so that a call which never returns leaves a trace. */
void answer_expect(const char *key);
void answer_keep(const char *key, const struct answer *answer);

/*
 * Reads the sysroot's answer. Returns 0, -EBADMSG if it is damaged, and if there is none -ENOENT,
 * or -ETIMEDOUT where a call in the same directory never returned.
 */
int answer_find(const char *key, struct answer *answer);
bool answer_exists(const char *key);
/* Decodes the contents of a file. Returns 0 or -EBADMSG. */
int answer_parse(const char *text, size_t length, struct answer *answer);
