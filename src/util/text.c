/* SPDX-License-Identifier: MIT */
#include "util/text.h"
#include "util/utf8.h"

#include <ctype.h>
#include <stdarg.h>

#define REPLACEMENT "\xef\xbf\xbd"

bool text_has_word(const char *list, const char *separators, const char *word)
{
	const size_t wanted = strlen(word);

	while (*(list += strspn(list, separators))) {
		const size_t length = strcspn(list, separators);

		if (length == wanted && memcmp(list, word, length) == 0)
			return true;
		list += length;
	}
	return false;
}

bool text_copy(char *to, size_t size, const char *from)
{
	const size_t length = strnlen(from, size - 1);

	memcpy(to, from, length);
	to[length] = '\0';
	return !from[length];
}

char *text_trim(char *text)
{
	size_t length = strlen(text);

	while (length && isspace((unsigned char)text[length - 1]))
		text[--length] = '\0';
	while (isspace((unsigned char)*text))
		text++;
	return text;
}

size_t text_count_lines(const char *text)
{
	size_t count = 0;

	for (; *text; text++)
		count += *text == '\n';
	return count;
}

/* FNV-1a. */
uint32_t text_hash(const char *text)
{
	uint32_t hash = 2166136261;

	while (*text)
		hash = (hash ^ (unsigned char)*text++) * 16777619;
	return hash;
}

/* Also line separators, overrides of the text's direction, and what XML forbids. */
static bool is_control(uint32_t code)
{
	return code < 0x20 || (code >= 0x7f && code < 0xa0) || (code >= 0x2028 && code <= 0x202e) ||
	       (code >= 0x2066 && code <= 0x2069) || code == 0xfffe || code == 0xffff;
}

size_t text_plain_length(const char *bytes, size_t length)
{
	size_t plain = 0;

	while (plain < length && bytes[plain] >= ' ' && bytes[plain] <= '~')
		plain++;
	return plain;
}

void text_sanitize(struct buffer *out, const char *bytes, size_t length)
{
	size_t done = text_plain_length(bytes, length);

	buffer_add(out, bytes, done);
	while (done < length) {
		uint32_t code;
		const size_t size = utf8_decode(bytes + done, length - done, &code);

		if (size && (code == 0 || (code >= '\t' && code <= '\r')))
			buffer_add_char(out, ' ');
		else if (!size || is_control(code))
			buffer_add_text(out, REPLACEMENT);
		else
			buffer_add(out, bytes + done, size);
		done += size ?: 1;
	}
}

static bool same_letter(char a, char b)
{
	return tolower((unsigned char)a) == tolower((unsigned char)b) || (a == '_' && b == '.');
}

/* Edits that turn A into B, where swapping two neighbours is one. Long words are cut. */
static size_t edit_distance(const char *a, const char *b)
{
	enum { LONGEST = 48 };
	const size_t n_a = strnlen(a, LONGEST), n_b = strnlen(b, LONGEST);
	uint8_t edits[LONGEST + 1][LONGEST + 1] = { 0 };

	for (size_t i = 0; i <= n_a; i++) {
		for (size_t j = 0; j <= n_b; j++) {
			if (!i || !j) {
				edits[i][j] = i + j;
				continue;
			}
			int best = edits[i - 1][j - 1] + !same_letter(a[i - 1], b[j - 1]);
			best = MIN(best, MIN(edits[i - 1][j], edits[i][j - 1]) + 1);
			if (i > 1 && j > 1 && same_letter(a[i - 1], b[j - 2]) &&
			    same_letter(a[i - 2], b[j - 1]))
				best = MIN(best, edits[i - 2][j - 2] + 1);
			edits[i][j] = best;
		}
	}
	return edits[n_a][n_b];
}

/* "dur" is the start of duration, and "temperature" starts with temp; "force" is not "for". */
static bool shares_stem(const char *word, const char *candidate)
{
	const size_t shared = MIN(strlen(word), strlen(candidate));

	return shared >= 3 && strncasecmp(word, candidate, shared) == 0 &&
	       (shared > 3 || !isalpha((unsigned char)word[shared]));
}

void suggestion_offer(struct suggestion *suggestion, const char *candidate)
{
	const size_t length = strlen(suggestion->word);
	const size_t slips_allowed = (length >= 3) + (length >= 7) + (length >= 14);
	const size_t slips = edit_distance(suggestion->word, candidate);
	size_t distance = 2 * slips;

	/* A shared stem counts for more than two slips, but a single slip is likelier still. */
	if (shares_stem(suggestion->word, candidate))
		distance = MIN(distance, 3);
	else if (slips > slips_allowed)
		return;
	if (!suggestion->best || distance < suggestion->distance) {
		suggestion->best = candidate;
		suggestion->distance = distance;
	}
}

const char *synonym_resolve(const struct synonyms *list, const char *word)
{
	char plain[48];

	if (!text_copy(plain, sizeof(plain), word))
		return word;
	for (char *c = plain; *c; c++)
		*c = *c == '_' ? '.' : tolower((unsigned char)*c);
	for (; list->name; list++)
		if (text_has_word(list->words, " ", plain))
			return list->name;
	return word;
}

const char *path_format(char path[PATH_SIZE], const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	const int length = vsnprintf(path, PATH_SIZE, format, arguments);
	va_end(arguments);
	if (length < 0 || length >= PATH_SIZE)
		path[0] = '\0';
	return path;
}

const char *path_basename(const char *path)
{
	const char *slash = strrchr(path, '/');

	return slash ? slash + 1 : path;
}
