/* SPDX-License-Identifier: MIT */
#include "format/format.h"
#include "format/line.h"
#include "format/shorten.h"
#include "format/table-layout.h"
#include "util/alloc.h"
#include "util/text.h"
#include "util/utf8.h"

struct table_state {
	struct layout layout;
	struct buffer cell;
	bool started;
};

/* Numbers stand at the right of their column, and all else at the left. */
static void put_cell(const struct printer *printer, struct line *line, size_t column, size_t at,
		     struct styled_text span)
{
	const struct table_state *state = printer->state;
	const size_t room = state->layout.columns[column].width;

	if (printer_field(printer, column)->type == TYPE_NUMBER && span.width < room)
		at += room - span.width;
	line_put(line, at, span);
}

static const char *value_colour(const struct value *value)
{
	switch (value->state) {
	case VALUE_OK:
		return NULL;
	case VALUE_LOST:
	case VALUE_TIMEOUT:
		return STYLE_RED;
	case VALUE_DENIED:
	case VALUE_INVALID:
		return STYLE_YELLOW;
	default:
		return STYLE_DIM;
	}
}

/* Valid until the next cell is made. */
static struct styled_text value_span(const struct printer *printer, const struct value *row,
				     size_t column)
{
	struct table_state *state = printer->state;
	const struct value *value = &row[printer->columns.ids[column]];
	const size_t width = cell_set_value(&state->cell, printer, printer_field(printer, column),
					    value, layout_style(&state->layout, printer, column));

	return (struct styled_text){ state->cell.data, state->cell.length, width,
				     value_colour(value) };
}

/* Line NUMBER of a column's heading. */
static struct styled_text heading_span(const struct printer *printer, size_t column, size_t number)
{
	struct table_state *state = printer->state;

	cell_set_heading(&state->cell, printer, printer_field(printer, column),
			 layout_style(&state->layout, printer, column), number);
	return styled(state->cell.data, STYLE_BOLD);
}

/* The room that text has on a terminal: its column, and for the last one the rest of the line. */
static size_t text_room(const struct printer *printer, const struct line *line, size_t column,
			size_t at)
{
	const struct table_state *state = printer->state;
	const size_t start = line->used ? MAX(at, line->used + 1) : at;

	if (column + 1 < printer->columns.count || start >= printer->terminal.width)
		return state->layout.columns[column].width;
	return printer->terminal.width - start;
}

/* What line NUMBER of a row shows of a cell that has ROOM. */
static struct styled_text fitted_span(const struct printer *printer, const struct value *row,
				      size_t column, size_t room, size_t number)
{
	struct table_state *state = printer->state;
	const struct field *field = printer_field(printer, column);
	const struct styled_text span = value_span(printer, row, column);
	const enum overflow overflow = span.width > room && printer->terminal.width
					       ? cell_overflow(printer, field, span.text)
					       : OVERFLOW_STAYS;

	if (overflow == OVERFLOW_WRAPS)
		return wrapped_line(span, room, number);
	if (number)
		return (struct styled_text){ 0 };
	if (overflow == OVERFLOW_STAYS)
		return span;
	if (overflow == OVERFLOW_SHORTENS)
		shorten_command(&state->cell, room, printer->terminal.utf8);
	else
		shorten_text(&state->cell, room, printer->terminal.utf8);
	return styled(state->cell.data, span.colour);
}

/* Prints line NUMBER of a row's first COUNT columns. Returns false if they have no such line. */
static bool print_line(const struct printer *printer, struct line *line, const struct value *row,
		       size_t count, size_t number)
{
	const struct table_state *state = printer->state;
	const size_t before = line->out->length;

	for (size_t c = 0, at = 0; c < count; at += state->layout.columns[c++].width + 1) {
		const struct styled_text span =
			fitted_span(printer, row, c, text_room(printer, line, c, at), number);

		if (span.length)
			put_cell(printer, line, c, at, span);
	}
	if (line->out->length == before)
		return false;
	line_end(line);
	return true;
}

static bool last_goes_under(const struct printer *printer, const struct value *row)
{
	const struct table_state *state = printer->state;
	const size_t last = printer->columns.count - 1, width = printer->terminal.width;
	size_t at = 0;

	for (size_t c = 0; c < last; c++)
		at += state->layout.columns[c].width + 1;

	const size_t room = width - MIN(at, width);
	return room < LEAST_READABLE && value_span(printer, row, last).width > room;
}

static void print_row(const struct printer *printer, struct line *line, const struct value *row)
{
	const bool may_wrap = printer->terminal.width && !printer->schema->cuts_text;
	const bool under = layout_allows_under(printer) && last_goes_under(printer, row);
	const size_t count = printer->columns.count - under;

	for (size_t number = 0; print_line(printer, line, row, count, number) && may_wrap;)
		number++;
	for (size_t number = 0; under; number++) {
		const struct styled_text span = fitted_span(
			printer, row, count, printer->terminal.width - UNDER_INDENT, number);

		if (!span.length)
			break;
		line_put(line, UNDER_INDENT, span);
		line_end(line);
	}
}

/* The list's lines for one field of the rows from FIRST, which stand side by side. */
static void print_list_field(const struct printer *printer, struct line *line,
			     const struct table *table, size_t first, size_t column)
{
	const struct list_layout *list = &((struct table_state *)printer->state)->layout.list;
	const size_t count = MIN(list->abreast, table->n_rows - first);
	const struct field *field = printer_field(printer, column);
	const bool wraps = field_is_text(field);

	if (list->indent)
		line_put(line, 0, heading_span(printer, column, 0));
	for (size_t number = 0; wraps || !number; number++) {
		const size_t before = line->out->length;

		for (size_t i = 0; i < count; i++) {
			struct styled_text span =
				value_span(printer, table_row(table, first + i), column);

			if (wraps && cell_overflow(printer, field, span.text) != OVERFLOW_STAYS)
				span = wrapped_line(span, list->width, number);
			else if (number)
				continue;
			if (span.length)
				line_put(line, list->indent + i * (list->width + LIST_GAP), span);
		}
		if (line->out->length == before)
			break;
		line_end(line);
	}
}

static void print_list(const struct printer *printer, struct line *line, const struct table *table)
{
	struct table_state *state = printer->state;

	for (size_t first = 0; first < table->n_rows; first += state->layout.list.abreast) {
		if (state->started)
			line_end(line);
		state->started = true;
		for (size_t c = 0; c < printer->columns.count; c++)
			print_list_field(printer, line, table, first, c);
	}
}

static void print_rows(struct printer *printer, const struct table *table, struct buffer *out)
{
	struct table_state *state = printer->state;
	struct line line = { .terminal = &printer->terminal, .out = out };

	if (!state->layout.columns)
		layout_settle(&state->layout, printer, table);
	if (state->layout.list.abreast) {
		print_list(printer, &line, table);
		return;
	}
	for (size_t r = 0; r < table->n_rows; r++)
		print_row(printer, &line, table_row(table, r));
}

static void print_header(const struct printer *printer, struct buffer *out)
{
	const struct table_state *state = printer->state;
	const struct layout *layout = &state->layout;
	struct line line = { .terminal = &printer->terminal, .out = out };

	for (size_t number = 0; number < HEADING_LINES && !layout->list.abreast; number++) {
		for (size_t c = 0, at = 0; c < printer->columns.count;
		     at += layout->columns[c++].width + 1) {
			const struct styled_text span = heading_span(printer, c, number);

			if (span.length)
				put_cell(printer, &line, c, at, span);
		}
		if (line.used)
			line_end(&line);
	}
}

static enum log_match match_log(const struct printer *printer, const char *text)
{
	AUTO(buffer_free) struct buffer heading = { 0 };
	AUTO(freep) char *copy = xstrdup(text);
	struct first_line line = { .printer = printer };
	const size_t last = printer->columns.count - 1;

	for (char *rest = text_trim(copy); rest;) {
		const struct field *field = first_line_field(&line);

		/* Only the last cell can hold blanks. */
		rest += strspn(rest, " ");
		const char *cell = strsep(&rest, line.n_cells < last ? " " : "");
		cell_set_heading(&heading, printer, field, (struct cell_style){ 0 }, 0);
		first_line_add(&line, cell, text_equal(cell, heading.data));
	}
	return first_line_match(&line);
}

static void open_table(struct printer *printer, UNUSED struct field_set *needs)
{
	printer->state = xcalloc(1, sizeof(struct table_state));
}

static void close_table(struct printer *printer)
{
	struct table_state *state = printer->state;

	free(state->layout.columns);
	buffer_free(&state->cell);
	free(state);
}

const struct format table_format = {
	.name = "table",
	.help = "Aligned columns, for people and for awk",
	.open = open_table,
	.close = close_table,
	.rows = print_rows,
	.header = print_header,
	.match = match_log,
};
