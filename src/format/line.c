/* SPDX-License-Identifier: MIT */
#include "format/line.h"

#define STYLE_PLAIN "\033[0m"

void line_put(struct line *line, size_t at, struct styled_text span)
{
	const size_t start = line->used ? MAX(at, line->used + 1) : at;
	const bool coloured = span.colour && line->terminal->colour;

	buffer_repeat(line->out, ' ', start - line->used);
	if (coloured)
		buffer_add_text(line->out, span.colour);
	buffer_add(line->out, span.text, span.length);
	if (coloured)
		buffer_add_text(line->out, STYLE_PLAIN);
	line->used = start + span.width;
}

void line_put_right(struct line *line, size_t end, struct styled_text span)
{
	line_put(line, end - MIN(span.width, end), span);
}

void line_end(struct line *line)
{
	buffer_add_char(line->out, '\n');
	line->used = 0;
}

struct styled_text styled(const char *text, const char *colour)
{
	const size_t length = strlen(text);

	return (struct styled_text){ text, length, utf8_width(text, length), colour };
}

/* How much of SPAN comes before its last blank or with its last comma; all if it has neither. */
static size_t last_break(struct styled_text span)
{
	for (size_t length = span.length; length; length--)
		if (span.text[length] == ' ' || span.text[length - 1] == ',')
			return length;
	return span.length;
}

struct styled_text wrapped_line(struct styled_text span, size_t room, size_t number)
{
	for (;; number--) {
		span.width = MAX(room, 2);
		span.length = utf8_prefix(span.text, &span.width);

		const size_t length = span.text[span.length] ? last_break(span) : span.length;
		if (length < span.length) {
			span.length = length;
			span.width = utf8_width(span.text, length);
		}
		if (!number || !span.length)
			return span;
		span.text += span.length;
		span.text += strspn(span.text, " ");
	}
}
