/* SPDX-License-Identifier: MIT */
#include "format/table-layout-table-cell.h"

#include <ctype.h>

#include "util/text.h"

size_t cell_set_heading(struct buffer *cell, const struct printer *printer,
			const struct field *field)
{
	const char *symbol = unit_info(field->unit, printer->exact_bytes)->symbol;

	buffer_truncate(cell, 0);
	for (const char *c = field->name; *c; c++)
		buffer_add_char(cell, toupper((unsigned char)*c));
	if (*symbol)
		buffer_printf(cell, "[%s]", symbol);
	return cell->length;
}

/* All that a script's split() might take for a gap between columns. */
static bool is_blank(uint32_t code)
{
	return code == ' ' || code == 0xa0 || code == 0x1680 ||
	       (code >= 0x2000 && code <= 0x200a) || code == 0x2028 || code == 0x2029 ||
	       code == 0x202f || code == 0x205f || code == 0x3000;
}

/* Steps over one character of printable TEXT, which is not at its end. */
static size_t next_char(const char *text, uint32_t *code)
{
	*code = (unsigned char)*text;
	if (*code < 0x80)
		return 1;
	return utf8_decode(text, strnlen(text, 4), code) ?: 1;
}

static size_t set_text(struct buffer *cell, const char *text, bool utf8, bool one_word)
{
	size_t width = 0;

	if (!text[strspn(text, " ")] && !(*text && one_word))
		text = "-";
	for (size_t size; *text; text += size) {
		uint32_t code;

		size = next_char(text, &code);
		if (one_word && is_blank(code)) {
			buffer_add_char(cell, '_');
			width++;
		} else if (code < 0x80 || !utf8) {
			buffer_add_char(cell, code < 0x80 ? (char)code : '?');
			width++;
		} else {
			buffer_add(cell, text, size);
			width += terminal_char_width(code);
		}
	}
	return width;
}

static void set_time(struct buffer *cell, int64_t time, enum time_style style)
{
	char date[TIMESTAMP_SIZE];
	const char *start = clock_format(date, time, true);
	const char *clock = strchr(date, 'T'), *end = strchr(date, '\0');

	if (clock && style != TIME_FULL)
		end = clock + strcspn(clock, "+-Z");
	if (clock && style == TIME_OF_DAY)
		start = clock + 1;
	buffer_add(cell, start, end - start);
}

size_t cell_set_value(struct buffer *cell, const struct printer *printer, const struct field *field,
		      const struct value *value, struct cell_style style)
{
	char scratch[CELL_SIZE];

	buffer_truncate(cell, 0);
	if (!value_ok(value))
		buffer_add_char(cell, '-');
	else if (field_is_text(field))
		return set_text(cell, value->text, printer->terminal.utf8, style.one_word);
	else if (field->type == TYPE_TIME)
		set_time(cell, value->number, style.time);
	else
		buffer_add_text(cell, printer_cell(printer, field, value, scratch));
	return cell->length;
}

size_t cell_width(const char *text, size_t length)
{
	size_t width = 0;

	for (const char *end = text + length; text < end;) {
		uint32_t code;

		text += next_char(text, &code);
		width += terminal_char_width(code);
	}
	return width;
}

size_t cell_prefix(const char *text, size_t *width)
{
	size_t length = 0, used = 0;

	while (text[length]) {
		uint32_t code;
		const size_t size = next_char(text + length, &code);
		const size_t char_width = terminal_char_width(code);

		if (used + char_width > *width)
			break;
		used += char_width;
		length += size;
	}
	*width = used;
	return length;
}

size_t cell_cut(struct buffer *cell, const struct printer *printer, size_t width)
{
	const size_t mark_width = printer->terminal.utf8 ? 1 : 3;
	size_t kept = MAX(width, mark_width) - mark_width;

	buffer_truncate(cell, cell_prefix(cell->data, &kept));
	buffer_add_text(cell, printer->terminal.utf8 ? "\u2026" : "...");
	return kept + mark_width;
}
