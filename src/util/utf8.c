/* SPDX-License-Identifier: MIT */
#include "util/utf8.h"

#define DOTS "..."

static const char *skip_characters(const char *text, size_t count)
{
	for (; count > 0 && *text; count--) {
		do
			text++;
		while ((*text & 0xc0) == 0x80);
	}
	return text;
}

void smi_add_fitted(struct buffer *out, const char *text, size_t width, enum smi_cut cut)
{
	const size_t kept = width - (cut == CUT_END ? 0 : sizeof(DOTS) - 1);
	size_t length = 0;

	for (const char *c = text; *c; c = skip_characters(c, 1))
		length++;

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
