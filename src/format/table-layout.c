/* SPDX-License-Identifier: MIT */
#include "format/table-layout.h"

#include <ctype.h>
#include <string.h>

#include "format/human.h"
#include "format/shorten.h"
#include "util/alloc.h"
#include "util/text.h"
#include "util/utf8.h"

static void add_capitals(struct buffer *cell, const char *from, const char *to)
{
	for (; from < to; from++)
		buffer_add_char(cell, toupper((unsigned char)*from));
}

size_t cell_set_heading(struct buffer *cell, const struct printer *printer,
			const struct field *field, struct cell_style style, size_t number)
{
	const char *symbol =
		style.own_units ? "" : unit_info(field->unit, printer->exact_bytes)->symbol;
	const char *name = field->name, *end = strchr(name, '\0');
	const char *dot = style.heading == HEADING_STACKED ? strrchr(name, '.') : NULL;
	const size_t unit_line = style.heading == HEADING_ONE_LINE ? 0 : dot ? 2 : 1;

	buffer_truncate(cell, 0);
	buffer_add_text(cell, "");
	if (number == 0)
		add_capitals(cell, name, dot ?: end);
	else if (number == 1 && dot)
		add_capitals(cell, dot + 1, end);
	if (number == unit_line && *symbol)
		buffer_printf(cell, unit_line ? "%s" : "[%s]", symbol);
	return cell->length;
}

/* All that a script's split() might take for a gap between columns. */
static bool is_blank(uint32_t code)
{
	return code == ' ' || code == 0xa0 || code == 0x1680 ||
	       (code >= 0x2000 && code <= 0x200a) || code == 0x2028 || code == 0x2029 ||
	       code == 0x202f || code == 0x205f || code == 0x3000;
}

size_t cell_set_text(struct buffer *cell, const char *text, bool utf8, bool one_word)
{
	size_t width = 0;

	buffer_truncate(cell, 0);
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
		return cell_set_text(cell, value->text, printer->terminal.utf8, style.one_word);
	else if (field->type == TYPE_TIME)
		set_time(cell, value->number, style.time);
	else if (style.own_units)
		human_add(cell, field->unit, value->number);
	else
		buffer_add_text(cell, printer_cell(printer, field, value, scratch));
	return cell->length;
}

enum overflow cell_overflow(const struct printer *printer, const struct field *field,
			    const char *text)
{
	if (text_has_word("command cmd", " ", field->name))
		return OVERFLOW_SHORTENS;
	if (!field_is_text(field) || text_is_identifier(text))
		return OVERFLOW_STAYS;
	return printer->schema->cuts_text ? OVERFLOW_IS_CUT : OVERFLOW_WRAPS;
}

/* Text is not squeezed below these, when it is cut and when it is wrapped. */
#define LEAST_CUT 12
#define LEAST_WRAPPED 16
/* Nor in a list below the width of a date, which does not wrap. */
#define LEAST_LISTED 29
/* What a stream's text gets beyond its heading, if it may change, or if there is none to go by. */
#define SPARE_CHANGING 5
#define SPARE_UNSEEN 8

/* Room for any number that a stream is likely to meet; most headings are wider already. */
static size_t number_room(const struct printer *printer, const struct field *field)
{
	/* A terminal's heading may have given up its unit. */
	const size_t usual = printer->terminal.width ? sizeof("999.99") - 1 : 0;

	switch (field->unit) {
	case UNIT_NONE:
		return field->flags & (CONSTANT | IDENTITY) ? 0 : sizeof("4194304") - 1;
	case UNIT_BYTES:
		return printer->exact_bytes ? sizeof("1099511627776") - 1 : usual;
	case UNIT_JOULES:
		return sizeof("99999999999.999") - 1;
	case UNIT_SECONDS:
		return sizeof("999999.999") - 1;
	case UNIT_PERCENT:
	case UNIT_CELSIUS:
	case UNIT_HERTZ:
		return MIN(usual, sizeof("99.9") - 1);
	default:
		return usual;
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
		.heading = layout->heading,
		.own_units = layout->columns[column].own_units,
		.one_word = !printer->terminal.width && column + 1 < printer->columns.count,
	};
}

/* A clock's reading keeps its seconds, and a stream's counter the digits in which it grows. */
static bool wants_own_units(const struct printer *printer, const struct table *first, size_t column)
{
	const struct field *field = printer_field(printer, column);

	if (!printer->terminal.width || field->role == ROLE_LABEL ||
	    (printer->stream && field->role == ROLE_COUNTER))
		return false;
	for (size_t r = 0; r < first->n_rows && field->type == TYPE_NUMBER; r++)
		if (human_is_large(
			    field->unit,
			    value_number_or(&table_row(first, r)[printer->columns.ids[column]], 0)))
			return true;
	return false;
}

static void measure_column(struct layout *layout, const struct printer *printer,
			   const struct table *first, size_t column, struct buffer *cell)
{
	const struct field *field = printer_field(printer, column);
	const struct cell_style style = layout_style(layout, printer, column);
	size_t heading = 0, widest = 0, whole = 0, room = 0;
	bool seen = false;

	for (size_t number = 0; number < HEADING_LINES; number++) {
		const size_t needed = cell_set_heading(cell, printer, field, style, number);

		heading = MAX(heading, needed);
	}
	for (size_t r = 0; r < first->n_rows; r++) {
		const struct value *value = &table_row(first, r)[printer->columns.ids[column]];
		const size_t needed = cell_set_value(cell, printer, field, value, style);

		widest = MAX(widest, needed);
		if (cell_overflow(printer, field, cell->data) == OVERFLOW_STAYS)
			whole = MAX(whole, needed);
		seen |= value_ok(value);
	}
	if (printer->stream) {
		const struct value now = value_number(first->stamp.time);

		/* Even a sample with no rows has a time, and those to come are as wide. */
		if (field->type == TYPE_TIME || printer->columns.ids[column] == SAMPLE_TIME_UNIX)
			room = cell_set_value(cell, printer, field, &now, style);
		else
			room = style.own_units ? HUMAN_WIDTH
					       : stream_room(printer, column, heading, seen);
	}

	struct column_layout *measured = &layout->columns[column];
	measured->width = MAX(MAX(heading, widest), room);
	measured->least = field_is_text(field) ? MAX(heading, whole) : measured->width;
}

/* The width of a column if its text is held to LIMIT. */
static size_t limited_width(const struct column_layout *column, size_t limit)
{
	return MIN(column->width, MAX(limit, column->least));
}

static size_t limited_total(const struct layout *layout, const struct printer *printer,
			    size_t limit)
{
	size_t total = printer->columns.count - 1;

	for (size_t c = 0; c < printer->columns.count; c++)
		total += limited_width(&layout->columns[c], limit);
	return total;
}

/* Narrows the widest text until the table fits. Returns false if it never does. */
static bool squeeze(struct layout *layout, const struct printer *printer)
{
	const size_t room = printer->terminal.width;
	const size_t least = printer->schema->cuts_text ? LEAST_CUT : LEAST_WRAPPED;

	for (size_t limit = room; limit >= least; limit--) {
		if (limited_total(layout, printer, limit) > room)
			continue;
		for (size_t c = 0; c < printer->columns.count; c++)
			layout->columns[c].width = limited_width(&layout->columns[c], limit);
		return true;
	}
	return false;
}

static struct list_layout plan_list(const struct layout *layout, const struct printer *printer,
				    const struct table *first, struct buffer *cell)
{
	struct list_layout list = { 0 };
	size_t widest = 0, least = LEAST_LISTED;

	for (size_t c = 0; c < printer->columns.count; c++) {
		const struct field *field = printer_field(printer, c);
		const struct cell_style style = layout_style(layout, printer, c);
		const size_t heading = cell_set_heading(cell, printer, field, style, 0);

		if (!printer->no_header)
			list.indent = MAX(list.indent, heading + 1);
		least = MAX(least, layout->columns[c].least);
		for (size_t r = 0; r < first->n_rows; r++) {
			const size_t width = cell_set_value(
				cell, printer, field, &table_row(first, r)[printer->columns.ids[c]],
				style);

			widest = MAX(widest, width);
		}
	}

	const size_t room = MAX(printer->terminal.width, list.indent) - list.indent + LIST_GAP;
	const size_t fitting = room / (MIN(widest, least) + LIST_GAP);
	list.abreast = printer->stream ? 1 : MAX(MIN(fitting, first->n_rows), 1);
	list.width = room / list.abreast - LIST_GAP;
	if (list.abreast > 1)
		list.width = MIN(list.width, widest);
	return list;
}

/* Returns whether the table fits. With LAST_UNDER, the last column's sentences take no room. */
static bool fit(struct layout *layout, const struct printer *printer, const struct table *first,
		struct buffer *cell, bool last_under)
{
	/* What a table gives up, in order. Only after the last step is any text shortened. */
	static const struct cell_style steps[] = {
		{ .time = TIME_FULL, .heading = HEADING_ONE_LINE },
		{ .time = TIME_NO_ZONE, .heading = HEADING_ONE_LINE },
		{ .time = TIME_NO_ZONE, .heading = HEADING_UNIT_BELOW },
		{ .time = TIME_NO_ZONE, .heading = HEADING_STACKED },
		{ .time = TIME_OF_DAY, .heading = HEADING_ONE_LINE },
		{ .time = TIME_OF_DAY, .heading = HEADING_UNIT_BELOW },
		{ .time = TIME_OF_DAY, .heading = HEADING_STACKED },
	};
	struct column_layout *last = &layout->columns[printer->columns.count - 1];
	const size_t room = printer->terminal.width;

	for (size_t i = 0; i < ARRAY_SIZE(steps); i++) {
		layout->time = steps[i].time;
		layout->heading = steps[i].heading;
		for (size_t c = 0; c < printer->columns.count; c++)
			measure_column(layout, printer, first, c, cell);
		if (last_under)
			last->width = last->least;
		if (!room || limited_total(layout, printer, SIZE_MAX) <= room)
			return true;
	}

	const size_t wanted = last->width;
	return squeeze(layout, printer) &&
	       (!layout_allows_under(printer) || last->width >= MIN(wanted, LEAST_READABLE));
}

bool layout_allows_under(const struct printer *printer)
{
	const struct field *last = printer_field(printer, printer->columns.count - 1);

	return printer->terminal.width >= LEAST_READABLE + UNDER_INDENT &&
	       cell_overflow(printer, last, "") == OVERFLOW_WRAPS;
}

void layout_settle(struct layout *layout, const struct printer *printer, const struct table *first)
{
	AUTO(buffer_free) struct buffer cell = { 0 };

	*layout = (struct layout){
		.columns = xcalloc(printer->columns.count, sizeof(*layout->columns)),
	};
	for (size_t c = 0; c < printer->columns.count; c++)
		layout->columns[c].own_units = wants_own_units(printer, first, c);
	if (fit(layout, printer, first, &cell, false) ||
	    (layout_allows_under(printer) && fit(layout, printer, first, &cell, true)))
		return;
	layout->time = TIME_FULL;
	layout->heading = HEADING_ONE_LINE;
	layout->list = plan_list(layout, printer, first, &cell);
}
