/* SPDX-License-Identifier: MIT */
/* A growing string. A zeroed buffer is empty; once written to, DATA ends in a NUL. */
#pragma once

#include <stdarg.h>
#include <stddef.h>

#include "util/macros.h"

struct buffer {
	char *data;
	size_t length;
	size_t capacity;
};

void buffer_add(struct buffer *buffer, const void *bytes, size_t length);
void buffer_add_text(struct buffer *buffer, const char *text);
void buffer_add_char(struct buffer *buffer, char c);
void buffer_repeat(struct buffer *buffer, char c, size_t count);
PRINTF_LIKE(2, 3) void buffer_printf(struct buffer *buffer, const char *format, ...);
PRINTF_LIKE(2, 0) void buffer_vprintf(struct buffer *buffer, const char *format, va_list arguments);
void buffer_truncate(struct buffer *buffer, size_t length);
void buffer_free(struct buffer *buffer);

static inline const char *buffer_text(const struct buffer *buffer)
{
	return buffer->data ? buffer->data : "";
}

/* Writes everything, across signals and short writes. Returns 0 or a negative errno. */
int write_all(int fd, const void *bytes, size_t length);
