/* SPDX-License-Identifier: MIT */
#include "format/shorten.h"

#include <ctype.h>

#include "util/utf8.h"

static const char *cut_mark(bool utf8)
{
	return utf8 ? "\u2026" : "...";
}

static bool is_identifier_char(char c)
{
	return isalnum((unsigned char)c) || (c && strchr(":.-_", c));
}

/* The length of the identifier that TEXT starts with, or 0. */
static size_t identifier_length(const char *text)
{
	size_t length = 0;

	while (is_identifier_char(text[length]))
		length++;
	return strcspn(text, "0123456789") < length ? length : 0;
}

bool text_is_identifier(const char *text)
{
	return *text && !text[identifier_length(text)];
}

static bool fits(const struct buffer *text, size_t width)
{
	return utf8_width(buffer_text(text), text->length) <= width;
}

void shorten_text(struct buffer *text, size_t width, bool utf8)
{
	const char *mark = cut_mark(utf8);
	size_t kept = width - MIN(width, utf8_count(mark));

	if (fits(text, width))
		return;

	size_t cut = utf8_prefix(text->data, &kept), word = cut;
	while (word && is_identifier_char(text->data[word - 1]))
		word--;
	if (word && word + identifier_length(text->data + word) > cut)
		cut = word;
	/* Neither the dashes of an option nor the mark for a directory says anything alone. */
	for (word = cut; word && strchr("-./\u2026", text->data[word - 1]);)
		word--;
	buffer_truncate(text, word && text->data[word - 1] == ' ' ? word : cut);
	buffer_add_text(text, mark);
}

/* How much of the word at WORD is directories. Wine's programs have backslashes. */
static size_t directory_length(const char *word, size_t length)
{
	/* The last character is left out, so that a directory keeps its own name. */
	for (size_t end = length - !!length; end; end--)
		if (word[end - 1] == '/' || word[end - 1] == '\\')
			return end;
	return 0;
}

/* Replaces LENGTH bytes at START with WITH, which is no longer. */
static void replace(struct buffer *text, size_t start, size_t length, const char *with)
{
	const size_t kept = strlen(with);

	memcpy(text->data + start, with, kept);
	memmove(text->data + start + kept, text->data + start + length,
		text->length - start - length);
	buffer_truncate(text, text->length - length + kept);
}

void shorten_command(struct buffer *command, size_t width, bool utf8)
{
	const char *mark = cut_mark(utf8);

	/* Words far past the width could never be shown. */
	for (size_t at = 0; at < MIN(command->length, 4 * width) && !fits(command, width);) {
		const char *word = command->data + at;
		const size_t directory = directory_length(word, strcspn(word, " "));

		if (!at)
			replace(command, 0, directory, "");
		else if (directory > strlen(mark) + 1 && *word != '-')
			replace(command, at, directory - 1, mark);
		at += strcspn(word, " ") + 1;
	}
	shorten_text(command, width, utf8);
}
