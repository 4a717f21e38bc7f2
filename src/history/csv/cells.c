/* SPDX-License-Identifier: MIT */
#include "history/csv/cells.h"

#include <errno.h>

#include "util/alloc.h"
#include "util/text.h"
#include "util/utf8.h"

/* A quote that is not closed within this many lines is damage, not a cell with line breaks. */
#define QUOTED_LINE_LIMIT 16
#define QUOTED_LENGTH_LIMIT ((size_t)1 << 20)

/* Appends the input's next line, with an LF. */
static bool fetch_line(struct csv_cells *csv)
{
	struct byte_span line = { "", 0 };
	const int result = csv->ended ? csv->error : lines_next(csv->input, &line);

	if (result == -EILSEQ) {
		line = (struct byte_span){ "", 1 }; /* a NUL, which makes the record binary */
	} else if (result <= 0) {
		csv->ended = true;
		csv->error = result;
		return false;
	}
	buffer_add(&csv->lines, line.bytes, line.length);
	buffer_add_char(&csv->lines, '\n');
	return true;
}

/* Makes the record a line longer. */
static bool extend(struct csv_cells *csv)
{
	const size_t end = csv->start + csv->length;

	if (end == csv->lines.length && !fetch_line(csv))
		return false;

	const char *line = csv->lines.data + end;

	csv->length += (const char *)memchr(line, '\n', csv->lines.length - end) + 1 - line;
	csv->n_lines++;
	return true;
}

/* Spreadsheets put no-break spaces between thousands, before units and before PM. */
static size_t blank_length(const char *text)
{
	if ((unsigned char)*text < 0x80)
		return 0;
	if (text_after(text, "\u00a0"))
		return 2;
	return text_after(text, "\u202f") ? 3 : 0;
}

static void add_cell(void *bytes, size_t length, void *context)
{
	struct csv_cells *csv = context;
	const size_t place = csv->n_given++;
	const size_t offset = csv->texts.length;

	if (place >= RECORD_CELL_LIMIT) {
		if (length)
			csv->state = RECORD_TOO_WIDE;
		return;
	}
	buffer_add(&csv->texts, length ? bytes : "", length);
	buffer_add_char(&csv->texts, '\0');

	char *cell = csv->texts.data + offset, *to = cell;

	for (const char *from = cell; *from;) {
		const size_t blank = blank_length(from);

		*to++ = blank ? ' ' : *from;
		from += blank ?: 1;
	}
	*to = '\0';
	cell = text_trim(cell);
	csv->offsets[place] = cell - csv->texts.data;
	if (*cell)
		csv->n_cells = place + 1;
}

/* A table has no quotes, and a dash where a value is missing. */
static void split_at_blanks(struct csv_cells *csv, const char *text)
{
	while (*(text += strspn(text, " ")) != '\n') {
		const size_t length =
			strcspn(text, csv->n_given + 1 == csv->n_words ? "\n" : " \n");

		add_cell((void *)(uintptr_t)text, length == 1 && *text == '-' ? 0 : length, csv);
		text += length;
	}
}

/* Returns false if the text ends inside quotes. */
static bool split(struct csv_cells *csv)
{
	const char *text = csv->lines.data + csv->start;
	/* Files that were joined have a mark each. */
	const char *start = text_after(text, UTF8_BYTE_ORDER_MARK) ?: text;
	const size_t length = csv->length - (start - text);
	struct csv_parser *parser = &csv->parser;

	buffer_truncate(&csv->texts, 0);
	csv->n_cells = csv->n_given = 0;
	csv->state = memchr(start, '\0', length) ? RECORD_BINARY : RECORD_OK;
	if (csv->state != RECORD_OK)
		return true;
	if (csv->delimiter == ' ') {
		split_at_blanks(csv, start);
		return true;
	}
	csv_set_delim(parser, csv->delimiter);

	const bool parsed = csv_parse(parser, start, length, add_cell, NULL, csv) == length;
	const bool closed = csv_fini(parser, NULL, NULL, NULL) == 0;

	if (parsed && closed)
		return true;
	/* Only a call that succeeds resets the parser. */
	csv_set_opts(parser, 0);
	csv_fini(parser, NULL, NULL, NULL);
	csv_set_opts(parser, CSV_STRICT | CSV_STRICT_FINI);
	csv->state = RECORD_BAD_QUOTES;
	return !parsed;
}

static void keep_first_line(struct csv_cells *csv)
{
	csv->length = 0;
	csv->n_lines = 0;
	extend(csv);
}

void csv_cells_split_at(struct csv_cells *csv, char delimiter)
{
	csv->delimiter = delimiter;
	keep_first_line(csv);
	while (!split(csv) && csv->n_lines < QUOTED_LINE_LIMIT &&
	       csv->length < QUOTED_LENGTH_LIMIT && extend(csv))
		;
	if (csv->state != RECORD_OK && csv->n_lines > 1) {
		keep_first_line(csv);
		csv->state = RECORD_BAD_QUOTES;
	}
}

static void drop_record(struct csv_cells *csv)
{
	struct buffer *lines = &csv->lines;

	csv->start += csv->length;
	csv->line += csv->n_lines;
	csv->length = csv->n_lines = 0;
	if (csv->start > lines->length / 2) {
		memmove(lines->data, lines->data + csv->start, lines->length - csv->start);
		buffer_truncate(lines, lines->length - csv->start);
		csv->start = 0;
	}
}

bool csv_cells_next(struct csv_cells *csv)
{
	do {
		drop_record(csv);
		if (!extend(csv))
			return false;
		csv_cells_split_at(csv, csv->delimiter);
	} while (csv->state == RECORD_OK && csv->n_cells == 0);
	return true;
}

struct csv_cells *csv_cells_open(struct lines *input)
{
	struct csv_cells *csv = xcalloc(1, sizeof(*csv));

	csv->input = input;
	input->any_text = true;
	csv->delimiter = ',';
	csv->line = 1;
	csv_init(&csv->parser, CSV_STRICT | CSV_STRICT_FINI);
	csv_set_blk_size(&csv->parser, 64 << 10);
	return csv;
}

struct csv_cells *csv_cells_look_ahead(struct csv_cells *csv)
{
	struct csv_cells *ahead = csv_cells_open(csv->input);

	ahead->fork = lines_fork(csv->input);
	ahead->input = &ahead->fork;
	ahead->ended = csv->ended;
	ahead->delimiter = csv->delimiter;
	ahead->n_words = csv->n_words;
	ahead->line = csv->line;
	buffer_add(&ahead->lines, csv->lines.data + csv->start, csv->lines.length - csv->start);
	return ahead;
}

void csv_cells_close(struct csv_cells *csv)
{
	lines_free(&csv->fork);
	csv_free(&csv->parser);
	buffer_free(&csv->lines);
	buffer_free(&csv->texts);
	free(csv);
}
