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

static bool fetch_line(struct records *records)
{
	struct records *origin = records->origin;
	const size_t start = records->lines.length;

	if (!origin || records->origin_offset >= 0)
		return read_line(&records->input, &records->lines);

	/* A pipe gives a line only once, so it is read for both. */
	const size_t kept = origin->lines.length;

	if (kept - origin->start > PIPE_LOOK_AHEAD || !read_line(&origin->input, &origin->lines))
		return false;
	buffer_add(&records->lines, origin->lines.data + kept, origin->lines.length - kept);
	return records->lines.length > start;
}

/* Makes the record a line longer. */
static bool extend(struct records *records)
{
	const size_t end = records->start + records->length;

	if (end == records->lines.length && !fetch_line(records))
		return false;

	const char *line = records->lines.data + end;

	records->length += (const char *)rawmemchr(line, '\n') + 1 - line;
	records->n_lines++;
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
	struct records *records = context;
	const size_t place = records->n_given++;
	const size_t offset = records->texts.length;

	if (place >= RECORD_CELL_LIMIT) {
		if (length)
			records->state = RECORD_TOO_WIDE;
		return;
	}
	buffer_add(&records->texts, length ? bytes : "", length);
	buffer_add_char(&records->texts, '\0');

	char *cell = records->texts.data + offset, *to = cell;

	for (const char *from = cell; *from;) {
		const size_t blank = blank_length(from);

		*to++ = blank ? ' ' : *from;
		from += blank ?: 1;
	}
	*to = '\0';
	cell = text_trim(cell);
	records->offsets[place] = cell - records->texts.data;
	if (*cell)
		records->n_cells = place + 1;
}

/* Returns false if the text ends inside quotes. */
static bool split(struct records *records)
{
	const char *text = records->lines.data + records->start;
	/* Files that were joined have a mark each. */
	const char *start = text_after(text, BYTE_ORDER_MARK) ?: text;
	const size_t length = records->length - (start - text);
	struct csv_parser *parser = &records->parser;

	buffer_truncate(&records->texts, 0);
	records->n_cells = records->n_given = 0;
	records->state = memchr(start, '\0', length) ? RECORD_BINARY : RECORD_OK;
	if (records->state != RECORD_OK)
		return true;
	csv_set_delim(parser, records->delimiter);

	const bool parsed = csv_parse(parser, start, length, add_cell, NULL, records) == length;
	const bool closed = csv_fini(parser, NULL, NULL, NULL) == 0;

	if (parsed && closed)
		return true;
	/* Only a call that succeeds resets the parser. */
	csv_set_opts(parser, 0);
	csv_fini(parser, NULL, NULL, NULL);
	csv_set_opts(parser, CSV_STRICT | CSV_STRICT_FINI);
	records->state = RECORD_BAD_QUOTES;
	return !parsed;
}

static void keep_first_line(struct records *records)
{
	records->length = 0;
	records->n_lines = 0;
	extend(records);
}

void records_split_at(struct records *records, char delimiter)
{
	records->delimiter = delimiter;
	keep_first_line(records);
	while (!split(records) && records->n_lines < QUOTED_LINE_LIMIT &&
	       records->length < PIPE_LOOK_AHEAD && extend(records))
		;
	if (records->state != RECORD_OK && records->n_lines > 1) {
		keep_first_line(records);
		records->state = RECORD_BAD_QUOTES;
	}
}

static void drop_record(struct records *records)
{
	struct buffer *lines = &records->lines;

	records->start += records->length;
	records->line += records->n_lines;
	records->length = records->n_lines = 0;
	if (records->start > lines->length / 2) {
		memmove(lines->data, lines->data + records->start, lines->length - records->start);
		buffer_truncate(lines, lines->length - records->start);
		records->start = 0;
	}
}

bool records_next(struct records *records)
{
	do {
		drop_record(records);
		if (!extend(records)) {
			records->state = records->input.end ?: RECORD_END;
			return false;
		}
		records_split_at(records, records->delimiter);
	} while (records->state == RECORD_OK && records->n_cells == 0);
	return true;
}

struct records *records_open(FILE *file)
{
	struct records *records = xcalloc(1, sizeof(*records));

	records->input.file = file;
	records->delimiter = ',';
	records->line = 1;
	csv_init(&records->parser, CSV_STRICT | CSV_STRICT_FINI);
	csv_set_blk_size(&records->parser, 64 << 10);
	return records;
}

struct records *records_look_ahead(struct records *records)
{
	struct records *ahead = records_open(records->input.file);

	ahead->input = records->input;
	ahead->delimiter = records->delimiter;
	ahead->line = records->line;
	ahead->origin = records;
	ahead->origin_offset = ftello(records->input.file);
	buffer_add(&ahead->lines, records->lines.data + records->start,
		   records->lines.length - records->start);
	return ahead;
}

void records_close(struct records *records)
{
	struct text_input *input = records->origin ? &records->origin->input : NULL;

	if (input && records->origin_offset >= 0 &&
	    fseeko(input->file, records->origin_offset, SEEK_SET) < 0) {
		input->error = errno;
		input->end = RECORD_UNREADABLE;
	}
	csv_free(&records->parser);
	buffer_free(&records->lines);
	buffer_free(&records->texts);
	free(records);
}
