/* SPDX-License-Identifier: MIT */
/* UTF-8 text: its characters, and the cells that they take on a terminal. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#include "util/buffer.h"

#define UTF8_BYTE_ORDER_MARK "\xef\xbb\xbf"

/* Whether LC_ALL, LC_CTYPE or LANG names UTF-8. gpuq itself always runs in the C locale. */
bool utf8_is_locale(void);

/* Decodes one character of LENGTH > 0 bytes. Returns its size, or 0 if the bytes are invalid. */
size_t utf8_decode(const char *bytes, size_t length, uint32_t *code);

/* Steps over one character of printable TEXT, which is not at its end. */
static inline size_t utf8_next(const char *text, uint32_t *code)
{
	*code = (unsigned char)*text;
	if (*code < 0x80)
		return 1;
	return utf8_decode(text, strnlen(text, 4), code) ?: 1;
}

/* The offset at which the character that holds TEXT[OFFSET] starts. */
size_t utf8_char_start(const char *text, size_t offset);
/* The number of characters in valid TEXT. */
size_t utf8_count(const char *text);

/* The cells that a printable character takes: 0, 1 or 2. */
unsigned int utf8_char_width(uint32_t code);
/* The cells that LENGTH bytes of printable TEXT take. */
size_t utf8_width(const char *text, size_t length);
/* The length of the longest start of TEXT that takes at most *WIDTH cells, which is updated. */
size_t utf8_prefix(const char *text, size_t *width);

enum utf8_cut { CUT_END, CUT_END_WITH_DOTS, CUT_START_WITH_DOTS };

/* Appends exactly WIDTH characters, whatever cells they take: valid TEXT, padded or cut. */
void utf8_add_fitted(struct buffer *out, const char *text, size_t width, enum utf8_cut cut);

/* Old names, until their users have the new. */
#define text_locale_is_utf8 utf8_is_locale
#define terminal_char_width utf8_char_width
#define cell_width utf8_width
#define smi_add_fitted utf8_add_fitted
