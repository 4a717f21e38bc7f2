/* SPDX-License-Identifier: MIT */
#include "format/table-layout.h"

#include <ctype.h>
#include <string.h>

#include "util/alloc.h"
#include "util/text.h"
#include "util/utf8.h"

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

static size_t set_text(struct buffer *cell, const char *text, bool utf8, bool one_word)
{
	size_t width = 0;

	if (!text[strspn(text, " ")] && !(*text && one_word))
		text = "-";
	for (size_t size; *text; text += size) {
		uint32_t code;

		size = utf8_next(text, &code);
		if (one_word && is_blank(code)) {
			buffer_add_char(cell, '_');
			width++;
		} else if (code < 0x80 || !utf8) {
			buffer_add_char(cell, code < 0x80 ? (char)code : '?');
			width++;
		} else {
			buffer_add(cell, text, size);
			width += utf8_char_width(code);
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

size_t cell_cut(struct buffer *cell, const struct printer *printer, size_t width)
{
	const size_t mark_width = printer->terminal.utf8 ? 1 : 3;
	size_t kept = MAX(width, mark_width) - mark_width;

	buffer_truncate(cell, utf8_prefix(cell->data, &kept));
	buffer_add_text(cell, printer->terminal.utf8 ? "\u2026" : "...");
	return kept + mark_width;
}

/* Text is not squeezed below these, when it is cut and when it is wrapped. */
#define LEAST_CUT 7
#define LEAST_WRAPPED 16
/* Nor in a list below the width of a date, which does not wrap. */
#define LEAST_LISTED 29
/* What a stream's text gets beyond its heading, if it may change, or if there is none to go by. */
#define SPARE_CHANGING 5
#define SPARE_UNSEEN 8

/* Room for any number that a stream is likely to meet; most headings are wider already. */
static size_t number_room(const struct printer *printer, const struct field *field)
{
	switch (field->unit) {
	case UNIT_NONE:
		return field->flags & (CONSTANT | IDENTITY) ? 0 : sizeof("4194304") - 1;
	case UNIT_BYTES:
		return printer->exact_bytes ? sizeof("1099511627776") - 1 : 0;
	case UNIT_JOULES:
		return sizeof("99999999999.999") - 1;
	case UNIT_SECONDS:
		return sizeof("999999.999") - 1;
	default:
		return 0;
	}
}

static size_t stream_room(const struct printer *printer, size_t column, size_t heading, bool seen)
{
	const struct field *field = printer_field(printer, column);

	if (field->type == TYPE_NUMBER)
		return number_room(printer, field);
	if (!seen)
		return heading + SPARE_UNSEEN;
	return field->flags & CONSTANT ? 0 : heading + SPARE_CHANGING;
}

struct cell_style layout_style(const struct layout *layout, const struct printer *printer,
			       size_t column)
{
	return (struct cell_style){
		.time = layout->time,
		.one_word = !printer->terminal.width && column + 1 < printer->columns.count,
	};
}

static size_t natural_width(const struct layout *layout, const struct printer *printer,
			    const struct table *first, size_t column, struct buffer *cell)
{
	const struct field *field = printer_field(printer, column);
	const struct cell_style style = layout_style(layout, printer, column);
	const size_t heading = cell_set_heading(cell, printer, field);
	size_t width = heading;
	bool seen = false;

	for (size_t r = 0; r < first->n_rows; r++) {
		const struct value *value = &table_row(first, r)[printer->columns.ids[column]];
		const size_t needed = cell_set_value(cell, printer, field, value, style);

		width = MAX(width, needed);
		seen |= value_ok(value);
	}
	if (!printer->stream)
		return width;

	size_t room = stream_room(printer, column, heading, seen);
	/* Even a sample with no rows has a time, and those to come are as wide. */
	if (field->type == TYPE_TIME || printer->columns.ids[column] == SAMPLE_TIME_UNIX) {
		const struct value now = value_number(first->stamp.time);

		room = cell_set_value(cell, printer, field, &now, style);
	}
	return MAX(width, room);
}

/* Gives each column all that it wants, and returns the width of a line. */
static size_t measure(struct layout *layout, const struct printer *printer,
		      const struct table *first, struct buffer *cell)
{
	size_t total = printer->columns.count - 1;

	for (size_t c = 0; c < printer->columns.count; c++) {
		layout->widths[c] = natural_width(layout, printer, first, c, cell);
		total += layout->widths[c];
	}
	return total;
}

/* The width of a column if its text is held to LIMIT. Numbers and headings stay whole. */
static size_t limited_width(const struct layout *layout, const struct printer *printer,
			    size_t column, size_t limit)
{
	const struct field *field = printer_field(printer, column);

	if (!field_is_text(field))
		return layout->widths[column];
	return MIN(layout->widths[column], MAX(limit, strlen(field->name)));
}

static size_t limited_total(const struct layout *layout, const struct printer *printer,
			    size_t limit)
{
	size_t total = printer->columns.count - 1;

	for (size_t c = 0; c < printer->columns.count; c++)
		total += limited_width(layout, printer, c, limit);
	return total;
}

/* Narrows the widest text until the table fits. Returns false if it never does. */
static bool squeeze(struct layout *layout, const struct printer *printer)
{
	const size_t room = printer->terminal.width;

	for (size_t limit = room; limit >= (layout->wraps ? LEAST_WRAPPED : LEAST_CUT); limit--) {
		if (limited_total(layout, printer, limit) > room)
			continue;
		for (size_t c = 0; c < printer->columns.count; c++)
			layout->widths[c] = limited_width(layout, printer, c, limit);
		return true;
	}
	return false;
}

static struct list_layout plan_list(const struct printer *printer, const struct table *first,
				    struct buffer *cell)
{
	struct list_layout list = { 0 };
	size_t widest = 0;

	for (size_t c = 0; c < printer->columns.count; c++) {
		const struct field *field = printer_field(printer, c);
		const size_t heading = cell_set_heading(cell, printer, field);

		if (!printer->no_header)
			list.indent = MAX(list.indent, heading + 1);
		for (size_t r = 0; r < first->n_rows; r++) {
			const size_t width = cell_set_value(
				cell, printer, field, &table_row(first, r)[printer->columns.ids[c]],
				(struct cell_style){ 0 });

			widest = MAX(widest, width);
		}
	}

	const size_t room = MAX(printer->terminal.width, list.indent) - list.indent + LIST_GAP;
	const size_t fitting = room / (MIN(widest, LEAST_LISTED) + LIST_GAP);
	list.abreast = printer->stream ? 1 : MAX(MIN(fitting, first->n_rows), 1);
	list.width = room / list.abreast - LIST_GAP;
	if (list.abreast > 1)
		list.width = MIN(list.width, widest);
	return list;
}

void layout_settle(struct layout *layout, const struct printer *printer, const struct table *first)
{
	AUTO(buffer_free) struct buffer cell = { 0 };
	const size_t room = printer->terminal.width;

	*layout = (struct layout){
		.widths = xcalloc(printer->columns.count, sizeof(*layout->widths)),
		/* Sentences must be read to their end; a command line need not be. */
		.wraps = !printer->stream && !printer->schema->cuts_text,
	};
	for (;; layout->time++) {
		if (measure(layout, printer, first, &cell) <= room || !room)
			return;
		if (layout->time == TIME_OF_DAY)
			break;
	}
	if (squeeze(layout, printer))
		return;
	layout->time = TIME_FULL;
	layout->list = plan_list(printer, first, &cell);
}
