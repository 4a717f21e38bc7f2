/* SPDX-License-Identifier: MIT */
#include "format/table-layout.h"

#include <string.h>

#include "util/alloc.h"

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
		.wraps = !printer->stream && printer->schema != gpu_schema() &&
			 printer->schema != client_schema(),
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
