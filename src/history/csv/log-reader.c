/* SPDX-License-Identifier: MIT */
#include "history/csv/log-reader.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <stdarg.h>
#include <strings.h>

#include "history/csv/ambiguity.h"
#include "history/csv/foreign.h"
#include "history/recording/codec.h"
#include "util/alloc.h"
#include "util/message.h"
#include "util/text.h"

#define DELIMITERS ",;\t| "
#define TITLE_LINE_LIMIT 100
#define DAMAGE_REPORT_LIMIT 100

PRINTF_LIKE(2, 0)
static void say(const struct log_reader *reader, const char *format, va_list arguments)
{
	char text[512];

	if (reader->silent)
		return;
	vsnprintf(text, sizeof(text), format, arguments);
	message("%s: line %" PRIu64 ": %s", reader->name, reader->csv->line, text);
}

void log_reader_note(const struct log_reader *reader, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	say(reader, format, arguments);
	va_end(arguments);
}

void log_reader_skip(struct log_reader *reader, const char *format, ...)
{
	char cause[512];
	va_list arguments;

	reader->status = STATUS_IO;
	va_start(arguments, format);
	vsnprintf(cause, sizeof(cause), format, arguments);
	va_end(arguments);
	if (!reader->silent)
		damage_report(&reader->damage, reader->csv->line, ": %s; skipped", cause);
}

void log_reader_refuse(struct log_reader *reader, const char *format, ...)
{
	va_list arguments;

	reader->status = STATUS_IO;
	reader->ended = true;
	va_start(arguments, format);
	say(reader, format, arguments);
	va_end(arguments);
}

static void refuse_kind(struct log_reader *reader, const char *cause)
{
	reader->status = STATUS_IO;
	reader->ended = true;
	message("%s: not a recording or a CSV log: %s", reader->name, cause);
}

static void refuse_foreign(struct log_reader *reader)
{
	AUTO(buffer_free) struct buffer why = { 0 };

	foreign_explain(&why, reader->first_line, reader->first_may_be_header);
	refuse_kind(reader, why.data);
}

/* gpuq's table has its names in capitals, which a title above a log seldom has throughout. */
static bool is_table_header(const struct log_header *header, const struct csv_cells *csv)
{
	bool has_unit = false;

	for (size_t i = 0; i < csv->n_cells; i++) {
		const char *cell = record_cell(csv, i);
		const char *end = cell + strspn(cell, "ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789.");

		if (*end && *end != '[')
			return false;
		has_unit |= *end;
	}
	return has_unit || header->n_columns == header->width;
}

/* Leaves the record split at the delimiter that gives the most known columns, and counts them. */
static size_t parse_any_header(struct log_header *header, struct csv_cells *csv)
{
	char best = csv->delimiter;
	size_t most = best == ' ' ? 0 : log_header_parse(header, csv);

	csv->n_words = 0;
	for (const char *delimiter = DELIMITERS; *delimiter; delimiter++) {
		csv_cells_split_at(csv, *delimiter);

		const size_t known = log_header_parse(header, csv);

		if (known > most && (*delimiter != ' ' || is_table_header(header, csv))) {
			most = known;
			best = *delimiter;
		}
	}
	csv_cells_split_at(csv, best);
	return most ? log_header_parse(header, csv) : 0;
}

/* One known word may also be a title ("Host,node1") or a value (a throttle of "power"). */
static bool is_convincing(const struct log_reader *reader)
{
	const struct log_header *header = reader->candidate;

	if (header->n_columns != 1)
		return header->n_columns > 1;
	if (reader->header && log_header_equal(reader->header, header))
		return true;
	/* An indented word under other text heads a section, as in nvidia-smi -q. */
	if (reader->n_rows > 0 ||
	    (*reader->first_line && reader->csv->lines.data[reader->csv->start] == ' '))
		return false;
	return header->width == 1 || column_field(header, header->columns)->role >= ROLE_GAUGE ||
	       header->rows_stamped;
}

static void list_left_out(struct buffer *names, const struct log_header *header,
			  const struct csv_cells *csv)
{
	bool is_known[RECORD_CELL_LIMIT] = { false };

	buffer_truncate(names, 0);
	for (size_t i = 0; i < header->n_columns; i++)
		is_known[header->columns[i].place] = true;
	for (size_t place = 0; place < header->width; place++)
		if (!is_known[place] && *record_cell(csv, place))
			buffer_printf(names, "%s\"%.60s\"", names->length ? ", " : "",
				      record_cell(csv, place));
}

/* In a table, a last column of text may hold blanks. */
static size_t words_in_row(const struct log_header *header)
{
	for (size_t i = 0; i < header->n_columns; i++)
		if (header->columns[i].place + 1 == header->width &&
		    !field_is_text(column_field(header, &header->columns[i])))
			return 0;
	return header->width;
}

static bool take_header(struct log_reader *reader)
{
	const char delimiter = reader->csv->delimiter;
	const size_t n_words = reader->csv->n_words;
	struct log_header *header = reader->candidate;
	const size_t known = parse_any_header(header, reader->csv);

	if (known && header->is_summary) {
		log_reader_refuse(reader, "this is a summary, not a log of samples");
		return true;
	}
	if (!known || !is_convincing(reader)) {
		reader->csv->n_words = n_words;
		csv_cells_split_at(reader->csv, delimiter);
		return false;
	}
	if (header->bad_unit >= 0)
		log_reader_refuse(reader,
				  "column \"%.60s\" has a unit that gpuq does not know for it",
				  record_cell(reader->csv, header->bad_unit));
	list_left_out(&reader->left_out, header, reader->csv);
	reader->csv->n_words = words_in_row(header);
	reader->after_header = true;
	reader->new_columns |= !reader->header || !log_header_equal(reader->header, header);
	reader->candidate = reader->header ?: xmalloc(sizeof(*header));
	reader->header = header;
	return true;
}

/* A row of units under the header gives them to the columns that have none. */
static bool take_units(struct log_reader *reader)
{
	struct log_header *header = reader->header;
	bool found = false;

	for (size_t i = 0; i < header->n_columns; i++) {
		const struct column *column = &header->columns[i];
		const char *symbol = record_cell(reader->csv, column->place);

		if (text_equal(symbol, "-"))
			found = true;
		else if (*symbol && !unit_scale_in_log(column_field(header, column)->unit, symbol))
			return false;
	}
	for (size_t i = 0; i < header->n_columns; i++) {
		struct column *column = &header->columns[i];
		const char *symbol = record_cell(reader->csv, column->place);

		if (*symbol && !text_equal(symbol, "-")) {
			column->scale =
				unit_scale_in_log(column_field(header, column)->unit, symbol);
			found = true;
		}
	}
	return found;
}

/* What people put around a table, and is no loss to leave out. */
static bool is_decoration(const struct csv_cells *csv)
{
	static const char words[][12] = {
		"total", "totals", "sum", "average", "mean", "min", "max"
	};
	const char *first = record_cell(csv, 0);

	if (csv->state != RECORD_OK)
		return false;
	for (size_t i = 0; i < ARRAY_SIZE(words); i++)
		if (strcasecmp(first, words[i]) == 0)
			return true;
	return text_after(first, "```") || text_after(first, "# ") ||
	       (csv->n_cells == 1 && text_equal(first, "\x1a"));
}

static void pass_title(struct log_reader *reader, bool has_number)
{
	const char *line = reader->csv->lines.data + reader->csv->start;

	if (!*reader->first_line) {
		snprintf(reader->first_line, sizeof(reader->first_line), "%.*s",
			 (int)strcspn(line, "\n"), line);
		reader->first_may_be_header = !has_number;
	}
	if (reader->csv->state == RECORD_BINARY)
		refuse_kind(reader, "it is not text (save a spreadsheet as CSV)");
	else if (text_after(line, RECORDING_MAGIC))
		log_reader_refuse(
			reader,
			"a recording starts here, under other text; remove the lines above");
	else if (reader->csv->line >= TITLE_LINE_LIMIT)
		refuse_foreign(reader);
}

/* Whether a header of one word was only a title, as a real one further down shows. */
static bool was_title(const struct log_reader *reader)
{
	if (reader->header->n_columns > 1 || reader->n_rows > 0 || reader->silent ||
	    reader->csv->line >= TITLE_LINE_LIMIT)
		return false;

	AUTO(csv_cells_closep) struct csv_cells *ahead = csv_cells_look_ahead(reader->csv);

	while (csv_cells_next(ahead) && ahead->line <= TITLE_LINE_LIMIT)
		if (parse_any_header(reader->candidate, ahead) > 1)
			return true;
	return false;
}

/* A writer that is killed leaves 18 of 1850; but some spreadsheets do not end a whole line. */
static void note_open_end(const struct log_reader *reader)
{
	const struct log_header *header = reader->header;
	const struct csv_cells *csv = reader->csv;

	for (size_t i = 0; record_is_unended(csv) && i < header->n_columns; i++) {
		const struct column *column = &header->columns[i];
		const struct field *field = column_field(header, column);
		const char *cell = record_cell(csv, column->place);

		if (column->place + 1 == csv->n_given && !field_is_text(field) && *cell &&
		    isdigit((unsigned char)cell[strlen(cell) - 1]))
			log_reader_note(
				reader,
				"it has no end, so \"%.60s\" (%s) may be cut short; it was kept",
				cell, field->name);
	}
}

static bool take_row(struct log_reader *reader, bool has_number)
{
	AUTO(buffer_free) struct buffer why = { 0 };

	if (reader->after_header && !has_number && reader->csv->state == RECORD_OK &&
	    take_units(reader))
		return false;

	const enum row_result result =
		row_parse(&reader->row, reader->csv, reader->header, &reader->ambiguities, &why);

	/* A row with a time is a sample, even of a host named max. */
	if ((result != ROW_OK || !reader->row.has_date) && is_decoration(reader->csv))
		return false;
	if (result == ROW_AMBIGUOUS)
		log_reader_refuse(reader, "%s", buffer_text(&why));
	else if (result == ROW_DAMAGED && !was_title(reader))
		log_reader_skip(reader, "%s", buffer_text(&why));
	else if (result == ROW_OK)
		note_open_end(reader);
	/* Only a row shows that the header was no title. */
	if (result == ROW_OK && reader->left_out.length && !reader->silent) {
		message_once("%s: these columns have no field in gpuq, and are left out: %s",
			     reader->name, reader->left_out.data);
		buffer_truncate(&reader->left_out, 0);
	}
	reader->n_rows += result == ROW_OK;
	return result == ROW_OK;
}

static void report_end(struct log_reader *reader)
{
	const struct csv_cells *csv = reader->csv;

	reader->ended = true;
	if (csv->error == -EINTR)
		return;
	if (csv->error == -E2BIG)
		log_reader_refuse(reader, "it is longer than the limit of %zu MiB",
				  LINE_LENGTH_LIMIT >> 20);
	else if (csv->error == -ENOTSUP && csv->input->encoding > ENCODING_BYTES)
		log_reader_refuse(
			reader,
			"it is UTF-16, for which the C library's iconv module is not installed; save the log as UTF-8");
	else if (csv->error)
		log_reader_refuse(reader, "cannot read it: %s", strerror(-csv->error));
	else if (!reader->header)
		refuse_foreign(reader);
	else if (reader->n_rows == 0 && reader->damage.n_lines == 0 && !reader->silent)
		message("%s has a header but no rows", reader->name);
}

bool log_reader_next(struct log_reader *reader)
{
	reader->after_header = reader->new_columns = false;
	while (!reader->ended) {
		if (!csv_cells_next(reader->csv)) {
			report_end(reader);
			break;
		}

		const bool has_number = record_has_number(reader->csv);

		if ((!reader->header || !has_number) && take_header(reader))
			continue;
		if (!reader->header)
			pass_title(reader, has_number);
		else if (take_row(reader, has_number))
			return true;
	}
	return false;
}

void log_reader_open(struct log_reader *reader, struct lines *input, const char *name)
{
	*reader = (struct log_reader){
		.name = name,
		.damage = { .file_name = name, .report_limit = DAMAGE_REPORT_LIMIT },
		.csv = csv_cells_open(input),
		.candidate = xmalloc(sizeof(struct log_header)),
	};
}

void log_reader_look_ahead(struct log_reader *ahead, const struct log_reader *reader)
{
	*ahead = (struct log_reader){
		.csv = csv_cells_look_ahead(reader->csv),
		.header = xmalloc(sizeof(struct log_header)),
		.candidate = xmalloc(sizeof(struct log_header)),
		.ambiguities = reader->ambiguities,
		.silent = true,
	};
	*ahead->header = *reader->header;
	/* One look ahead at a time. */
	for (int i = 0; i < AMBIGUITY_COUNT; i++)
		ahead->ambiguities.searched[i] = true;
}

enum status log_reader_close(struct log_reader *reader)
{
	damage_report_rest(&reader->damage, "more damaged lines were skipped");
	csv_cells_close(reader->csv);
	table_free(&reader->row.table);
	buffer_free(&reader->left_out);
	free(reader->header);
	free(reader->candidate);
	return reader->status;
}
