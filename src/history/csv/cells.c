/* SPDX-License-Identifier: MIT */
#include "history/csv/cells.h"

#include <errno.h>

#include "util/alloc.h"
#include "util/text.h"

/* A quote that is not closed within this many lines is damage, not a cell with line breaks. */
#define QUOTED_LINE_LIMIT 16
#define PIPE_LOOK_AHEAD ((size_t)1 << 20)
#define BYTE_ORDER_MARK "\ufeff"

/* nvidia-smi's output is UTF-16 when PowerShell redirects it, as is Excel's "Unicode text". */
static void detect_encoding(struct text_input *input)
{
	const int first = getc(input->file);

	input->encoding = TEXT_BYTES;
	if (first != 0xff && first != 0xfe) {
		ungetc(first, input->file);
		return;
	}

	const int second = getc(input->file);

	if (second == (first ^ 1))
		input->encoding = first == 0xff ? TEXT_UTF16_LE : TEXT_UTF16_BE;
	else
		ungetc(second, input->file);
}

static int read_utf16_unit(const struct text_input *input)
{
	const int first = getc_unlocked(input->file);
	const int second = getc_unlocked(input->file);

	if (first == EOF || second == EOF)
		return EOF;
	return input->encoding == TEXT_UTF16_LE ? second << 8 | first : first << 8 | second;
}

/* A surrogate half is held in *HIGH until the other comes. */
static void add_utf16_unit(struct buffer *out, uint32_t unit, uint32_t *high)
{
	const uint32_t code = (unit & 0xfc00) == 0xdc00 && *high
				      ? 0x10000 + ((*high & 0x3ff) << 10 | (unit & 0x3ff))
				      : unit;
	int more = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);

	*high = (unit & 0xfc00) == 0xd800 ? unit : 0;
	if (*high)
		return;
	buffer_add_char(out, more ? (0xff80 >> more) | code >> (6 * more) : code);
	while (more--)
		buffer_add_char(out, 0x80 | (code >> (6 * more) & 0x3f));
}

/* Appends a line that ends in LF. Returns false if there is none, and sets the input's END. */
static bool read_line(struct text_input *input, struct buffer *out)
{
	const size_t start = out->length;
	uint32_t high = 0;
	int c;

	if (input->encoding == TEXT_UNSEEN)
		detect_encoding(input);
	while (!input->end) {
		const bool after_return = input->after_return;

		c = input->encoding == TEXT_BYTES ? getc_unlocked(input->file)
						  : read_utf16_unit(input);
		input->after_return = c == '\r';
		if (c == '\n' && after_return)
			continue;
		if (c == EOF) {
			input->error = errno;
			input->end = ferror(input->file) ? RECORD_UNREADABLE : RECORD_END;
		}
		if (c == '\r' || c == '\n' || (input->end == RECORD_END && out->length > start)) {
			input->unended = c == EOF;
			buffer_add_char(out, '\n');
			return true;
		}
		if (out->length - start >= RECORD_LINE_LIMIT)
			input->end = RECORD_TOO_LONG;
		else if (input->encoding == TEXT_BYTES)
			buffer_add_char(out, c);
		else if (c != EOF)
			add_utf16_unit(out, c, &high);
	}
	buffer_truncate(out, start);
	return false;
}

static bool fetch_line(struct csv_cells *csv)
{
	struct csv_cells *origin = csv->origin;
	const size_t start = csv->lines.length;

	if (!origin || csv->origin_offset >= 0)
		return read_line(&csv->input, &csv->lines);

	/* A pipe gives a line only once, so it is read for both. */
	const size_t kept = origin->lines.length;

	if (kept - origin->start > PIPE_LOOK_AHEAD || !read_line(&origin->input, &origin->lines))
		return false;
	buffer_add(&csv->lines, origin->lines.data + kept, origin->lines.length - kept);
	return csv->lines.length > start;
}

/* Makes the record a line longer. */
static bool extend(struct csv_cells *csv)
{
	const size_t end = csv->start + csv->length;

	if (end == csv->lines.length && !fetch_line(csv))
		return false;

	const char *line = csv->lines.data + end;

	csv->length += (const char *)rawmemchr(line, '\n') + 1 - line;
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

/* Returns false if the text ends inside quotes. */
static bool split(struct csv_cells *csv)
{
	const char *text = csv->lines.data + csv->start;
	/* Files that were joined have a mark each. */
	const char *start = text_after(text, BYTE_ORDER_MARK) ?: text;
	const size_t length = csv->length - (start - text);
	struct csv_parser *parser = &csv->parser;

	buffer_truncate(&csv->texts, 0);
	csv->n_cells = csv->n_given = 0;
	csv->state = memchr(start, '\0', length) ? RECORD_BINARY : RECORD_OK;
	if (csv->state != RECORD_OK)
		return true;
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
	while (!split(csv) && csv->n_lines < QUOTED_LINE_LIMIT && csv->length < PIPE_LOOK_AHEAD &&
	       extend(csv))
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
		if (!extend(csv)) {
			csv->state = csv->input.end ?: RECORD_END;
			return false;
		}
		csv_cells_split_at(csv, csv->delimiter);
	} while (csv->state == RECORD_OK && csv->n_cells == 0);
	return true;
}

struct csv_cells *csv_cells_open(FILE *file)
{
	struct csv_cells *csv = xcalloc(1, sizeof(*csv));

	csv->input.file = file;
	csv->delimiter = ',';
	csv->line = 1;
	csv_init(&csv->parser, CSV_STRICT | CSV_STRICT_FINI);
	csv_set_blk_size(&csv->parser, 64 << 10);
	return csv;
}

struct csv_cells *csv_cells_look_ahead(struct csv_cells *csv)
{
	struct csv_cells *ahead = csv_cells_open(csv->input.file);

	ahead->input = csv->input;
	ahead->delimiter = csv->delimiter;
	ahead->line = csv->line;
	ahead->origin = csv;
	ahead->origin_offset = ftello(csv->input.file);
	buffer_add(&ahead->lines, csv->lines.data + csv->start, csv->lines.length - csv->start);
	return ahead;
}

void csv_cells_close(struct csv_cells *csv)
{
	struct text_input *input = csv->origin ? &csv->origin->input : NULL;

	if (input && csv->origin_offset >= 0 &&
	    fseeko(input->file, csv->origin_offset, SEEK_SET) < 0) {
		input->error = errno;
		input->end = RECORD_UNREADABLE;
	}
	csv_free(&csv->parser);
	buffer_free(&csv->lines);
	buffer_free(&csv->texts);
	free(csv);
}
