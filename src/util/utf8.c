/* SPDX-License-Identifier: MIT */
#include "util/utf8.h"

#include <locale.h>
#include <stdlib.h>
#include <wchar.h>

#define DOTS "..."

bool utf8_is_locale(void)
{
	static const char *const variables[] = { "LC_ALL", "LC_CTYPE", "LANG" };

	for (size_t i = 0; i < ARRAY_SIZE(variables); i++) {
		const char *locale = getenv(variables[i]);

		if (locale && *locale)
			return strcasestr(locale, "utf-8") || strcasestr(locale, "utf8");
	}
	return false;
}

size_t utf8_decode(const char *bytes, size_t length, uint32_t *code)
{
	static const uint32_t smallest[] = { [2] = 0x80, [3] = 0x800, [4] = 0x10000 };
	const unsigned char lead = bytes[0];

	if (lead < 0x80) {
		*code = lead;
		return 1;
	}
	const size_t size = lead >= 0xf0 ? 4 : lead >= 0xe0 ? 3 : 2;
	if (lead < 0xc0 || lead > 0xf4 || size > length)
		return 0;

	uint32_t decoded = lead & (0x7f >> size);
	for (size_t i = 1; i < size; i++) {
		if ((bytes[i] & 0xc0) != 0x80)
			return 0;
		decoded = decoded << 6 | (bytes[i] & 0x3f);
	}
	if (decoded < smallest[size] || decoded > 0x10ffff ||
	    (decoded >= 0xd800 && decoded <= 0xdfff))
		return 0;
	*code = decoded;
	return size;
}

/* Loading a locale costs more than a whole query, so the load waits for a character that needs one.
 */
unsigned int utf8_char_width(uint32_t code)
{
	static const uint32_t first_combining_mark = 0x300;
	static locale_t unicode;
	static bool tried;

	if (code < first_combining_mark)
		return 1;
	if (!tried)
		unicode = newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t)0);
	tried = true;
	if (!unicode)
		return 1;

	locale_t before = uselocale(unicode);
	const int width = wcwidth(code);
	uselocale(before);
	return width < 0 ? 1 : width;
}

size_t utf8_width(const char *text, size_t length)
{
	size_t width = 0;

	for (const char *end = text + length; text < end;) {
		uint32_t code;

		text += utf8_next(text, &code);
		width += utf8_char_width(code);
	}
	return width;
}

size_t utf8_prefix(const char *text, size_t *width)
{
	size_t length = 0, used = 0;

	while (text[length]) {
		uint32_t code;
		const size_t size = utf8_next(text + length, &code);
		const size_t char_width = utf8_char_width(code);

		if (used + char_width > *width)
			break;
		used += char_width;
		length += size;
	}
	*width = used;
	return length;
}

static bool continues_character(char byte)
{
	return (byte & 0xc0) == 0x80;
}

size_t utf8_char_start(const char *text, size_t offset)
{
	while (offset > 0 && continues_character(text[offset]))
		offset--;
	return offset;
}

size_t utf8_count(const char *text)
{
	size_t count = 0;

	for (; *text; text++)
		count += !continues_character(*text);
	return count;
}

static const char *skip_characters(const char *text, size_t count)
{
	for (; count > 0 && *text; count--) {
		do
			text++;
		while (continues_character(*text));
	}
	return text;
}

void utf8_add_fitted(struct buffer *out, const char *text, size_t width, enum utf8_cut cut)
{
	const size_t kept = width - (cut == CUT_END ? 0 : sizeof(DOTS) - 1);
	const size_t length = utf8_count(text);

	if (length <= width) {
		buffer_add_text(out, text);
		buffer_repeat(out, ' ', width - length);
	} else if (cut == CUT_START_WITH_DOTS) {
		buffer_printf(out, DOTS "%s", skip_characters(text, length - kept));
	} else {
		buffer_add(out, text, (size_t)(skip_characters(text, kept) - text));
		buffer_add_text(out, cut == CUT_END ? "" : DOTS);
	}
}
