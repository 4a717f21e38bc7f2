/* SPDX-License-Identifier: MIT */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include "util/buffer.h"
#include "util/utf8.h"

static inline bool text_equal(const char *a, const char *b)
{
	return strcmp(a, b) == 0;
}

/* What follows PREFIX in TEXT, or NULL if TEXT does not start with it. */
static inline const char *text_after(const char *text, const char *prefix)
{
	const size_t length = strlen(prefix);

	return strncmp(text, prefix, length) == 0 ? text + length : NULL;
}

/* Whether WORD is one of the items of LIST, which any of SEPARATORS divide. */
bool text_has_word(const char *list, const char *separators, const char *word);
/* Copies as much as fits, always with a NUL. Returns whether all of it did. */
bool text_copy(char *to, size_t size, const char *from);
/* Cuts the blanks off both ends in place, and returns the new start. */
char *text_trim(char *text);
size_t text_count_lines(const char *text);
uint32_t text_hash(const char *text);

#define PATH_SIZE 768
/* A path that lives until the end of the block. One that does not fit names no file. */
#define PATHF(...) path_format((char[PATH_SIZE]){ 0 }, __VA_ARGS__)
PRINTF_LIKE(2, 3) const char *path_format(char path[PATH_SIZE], const char *format, ...);
const char *path_basename(const char *path);

/* How many of the bytes, from the start, are printable ASCII. */
size_t text_plain_length(const char *bytes, size_t length);
/*
 * Appends BYTES as valid UTF-8 with no control characters: NUL, tabs and line ends become
 * spaces, and other controls and invalid bytes U+FFFD. Clean text is unchanged.
 */
void text_sanitize(struct buffer *out, const char *bytes, size_t length);

/*
 * Finds the right word for a wrong one: set WORD, offer each candidate, and read BEST, which stays
 * NULL unless a candidate is near.
 */
struct suggestion {
	const char *word;
	const char *best;
	size_t distance;
};

void suggestion_offer(struct suggestion *suggestion, const char *candidate);

/* The end of a message about a wrong word: a question if there is a BEST, else OTHERWISE. */
#define DID_YOU_MEAN(best, otherwise) ((best) ? PATHF("; did you mean '%s'?", best) : (otherwise))

/* What other programs call NAME. A list of these ends with a zeroed one. */
struct synonyms {
	const char *name;
	const char *words; /* in small letters, with blanks between */
};

/* The name that WORD stands for, in any letter case and with _ for a dot; else WORD itself. */
const char *synonym_resolve(const struct synonyms *list, const char *word);
