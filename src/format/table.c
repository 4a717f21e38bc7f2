/* SPDX-License-Identifier: MIT */
#include "format/format.h"
#include "format/table-layout.h"
#include "util/alloc.h"
#include "util/text.h"
#include "util/utf8.h"

#define BOLD "\033[1m"
#define DIM "\033[2m"
#define RED "\033[31m"
#define YELLOW "\033[33m"
#define PLAIN "\033[0m"

struct table_state {
	struct layout layout;
	struct buffer cell;
	bool started;
};

/* A line being written. Gaps are filled only when text follows, so that none trails. */
struct line {
	const struct printer *printer;
	struct buffer *out;
	size_t used;
};

struct styled_text {
	const char *text;
	size_t length;
	size_t width;
	const char *colour; /* or NULL */
};

/* Puts SPAN at cell AT, or as soon after as a value that overran its column allows. */
static void line_put(struct line *line, size_t at, struct styled_text span)
{
	const size_t start = line->used ? MAX(at, line->used + 1) : at;
	const bool coloured = span.colour && line->printer->terminal.colour;

	buffer_repeat(line->out, ' ', start - line->used);
	if (coloured)
		buffer_add_text(line->out, span.colour);
	buffer_add(line->out, span.text, span.length);
	if (coloured)
		buffer_add_text(line->out, PLAIN);
	line->used = start + span.width;
}

static void line_end(struct line *line)
{
	buffer_add_char(line->out, '\n');
	line->used = 0;
}

/* Numbers stand at the right of their column, and all else at the left. */
static void put_cell(struct line *line, size_t column, size_t at, struct styled_text span)
{
	const struct table_state *state = line->printer->state;
	const size_t room = state->layout.widths[column];

	if (printer_field(line->printer, column)->type == TYPE_NUMBER && span.width < room)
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
		return RED;
	case VALUE_DENIED:
	case VALUE_INVALID:
		return YELLOW;
	default:
		return DIM;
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

static struct styled_text heading_span(const struct printer *printer, size_t column)
{
	struct table_state *state = printer->state;
	const size_t width =
		cell_set_heading(&state->cell, printer, printer_field(printer, column));

	return (struct styled_text){ state->cell.data, state->cell.length, width, BOLD };
}

/* How much of SPAN comes before its last blank or with its last comma; all if it has neither. */
static size_t last_break(struct styled_text span)
{
	for (size_t length = span.length; length; length--)
		if (span.text[length] == ' ' || span.text[length - 1] == ',')
			return length;
	return span.length;
}

/* Line NUMBER, from 0, of SPAN when it is wrapped at ROOM. Empty past the last. */
static struct styled_text wrapped_line(struct styled_text span, size_t room, size_t number)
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

/* The room that text has on a terminal: its column, and for the last one the rest of the line. */
static size_t text_room(const struct line *line, size_t column, size_t at)
{
	const struct printer *printer = line->printer;
	const struct table_state *state = printer->state;
	const size_t start = line->used ? MAX(at, line->used + 1) : at;

	if (column + 1 < printer->columns.count || start >= printer->terminal.width)
		return state->layout.widths[column];
	return printer->terminal.width - start;
}

/* Prints line NUMBER of a row, which has several if it wraps. Returns false if it has no such. */
static bool print_line(struct line *line, const struct value *row, size_t number)
{
	const struct printer *printer = line->printer;
	struct table_state *state = printer->state;
	const size_t before = line->out->length;
	size_t at = 0;

	for (size_t c = 0; c < printer->columns.count; at += state->layout.widths[c++] + 1) {
		const bool yields =
			printer->terminal.width && field_is_text(printer_field(printer, c));
		struct styled_text span = value_span(printer, row, c);

		if (yields && state->layout.wraps) {
			span = wrapped_line(span, text_room(line, c, at), number);
		} else if (number) {
			continue;
		} else if (yields && span.width > text_room(line, c, at)) {
			span.width = cell_cut(&state->cell, printer, text_room(line, c, at));
			span.text = state->cell.data;
			span.length = state->cell.length;
		}
		if (span.length)
			put_cell(line, c, at, span);
	}
	if (line->out->length == before)
		return false;
	line_end(line);
	return true;
}

/* The list's lines for one field of the rows from FIRST, which stand side by side. */
static void print_list_field(struct line *line, const struct table *table, size_t first,
			     size_t column)
{
	const struct printer *printer = line->printer;
	const struct list_layout *list = &((struct table_state *)printer->state)->layout.list;
	const size_t count = MIN(list->abreast, table->n_rows - first);
	const bool wraps = field_is_text(printer_field(printer, column));

	if (list->indent)
		line_put(line, 0, heading_span(printer, column));
	for (size_t number = 0; wraps || !number; number++) {
		const size_t before = line->out->length;

		for (size_t i = 0; i < count; i++) {
			struct styled_text span =
				value_span(printer, table_row(table, first + i), column);

			if (wraps)
				span = wrapped_line(span, list->width, number);
			if (span.length)
				line_put(line, list->indent + i * (list->width + LIST_GAP), span);
		}
		if (line->out->length == before)
			break;
		line_end(line);
	}
}

static void print_list(struct line *line, const struct table *table)
{
	struct table_state *state = line->printer->state;

	for (size_t first = 0; first < table->n_rows; first += state->layout.list.abreast) {
		if (state->started)
			line_end(line);
		state->started = true;
		for (size_t c = 0; c < line->printer->columns.count; c++)
			print_list_field(line, table, first, c);
	}
}

static void print_rows(struct printer *printer, const struct table *table, struct buffer *out)
{
	struct table_state *state = printer->state;
	struct line line = { .printer = printer, .out = out };

	if (!state->layout.widths)
		layout_settle(&state->layout, printer, table);
	if (state->layout.list.abreast) {
		print_list(&line, table);
		return;
	}

	const bool wraps = state->layout.wraps && printer->terminal.width;
	for (size_t r = 0; r < table->n_rows; r++) {
		size_t number = 0;

		while (print_line(&line, table_row(table, r), number) && wraps)
			number++;
	}
}

static void print_header(const struct printer *printer, struct buffer *out)
{
	const struct table_state *state = printer->state;
	struct line line = { .printer = printer, .out = out };
	size_t at = 0;

	if (state->layout.list.abreast)
		return;
	for (size_t c = 0; c < printer->columns.count; at += state->layout.widths[c++] + 1)
		put_cell(&line, c, at, heading_span(printer, c));
	line_end(&line);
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
		cell_set_heading(&heading, printer, field);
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

	free(state->layout.widths);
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
