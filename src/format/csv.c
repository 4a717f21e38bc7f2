/* SPDX-License-Identifier: MIT */
#include <csv.h>

#include "format/format.h"
#include "util/text.h"

static bool looks_like_formula(const char *text)
{
	text += strspn(text, " ");
	return *text && strchr("=+-@", *text);
}

/* Many readers, libcsv among them, drop blanks around a cell that has no quotes. */
static bool needs_quotes(const struct buffer *cell)
{
	return cell->length && (strpbrk(cell->data, ",\"") || cell->data[0] == ' ' ||
				cell->data[cell->length - 1] == ' ');
}

static void add_text(struct buffer *out, struct buffer *cell, const char *text)
{
	buffer_truncate(cell, 0);
	if (looks_like_formula(text))
		buffer_add_char(cell, '\'');
	buffer_add_text(cell, text);
	if (!needs_quotes(cell)) {
		buffer_add(out, cell->data, cell->length);
		return;
	}

	const size_t start = out->length, size = csv_write(NULL, 0, cell->data, cell->length);
	buffer_repeat(out, ' ', size);
	csv_write(out->data + start, size, cell->data, cell->length);
}

static void print_rows(struct printer *printer, const struct table *table, struct buffer *out)
{
	AUTO(buffer_free) struct buffer cell = { 0 };
	char scratch[CELL_SIZE];

	for (size_t r = 0; r < table->n_rows; r++) {
		const size_t start = out->length;

		for (size_t c = 0; c < printer->columns.count; c++) {
			const struct field *field = printer_field(printer, c);
			const struct value *value = &table_row(table, r)[printer->columns.ids[c]];

			if (c)
				buffer_add_char(out, ',');
			if (!value_ok(value))
				continue;
			if (field_is_text(field))
				add_text(out, &cell, value->text);
			else
				buffer_add_text(out, printer_cell(printer, field, value, scratch));
		}
		/* Readers skip an empty line. */
		buffer_add_text(out, out->length == start ? "\"\"\n" : "\n");
	}
}

static void print_header(const struct printer *printer, struct buffer *out)
{
	for (size_t c = 0; c < printer->columns.count; c++) {
		buffer_add_text(out, printer_field(printer, c)->name);
		buffer_add_char(out, c + 1 < printer->columns.count ? ',' : '\n');
	}
}

static void compare_cell(void *text, UNUSED size_t length, void *context)
{
	struct first_line *line = context;
	const struct field *field = first_line_field(line);

	first_line_add(line, text, field && field_name_matches(field->name, text));
}

static enum log_match match_log(const struct printer *printer, const char *text)
{
	struct first_line line = { .printer = printer };
	struct csv_parser parser;

	if (csv_init(&parser, CSV_APPEND_NULL) != 0)
		return LOG_OTHER;
	csv_parse(&parser, text, strlen(text), compare_cell, NULL, &line);
	csv_fini(&parser, compare_cell, NULL, &line);
	csv_free(&parser);
	return first_line_match(&line);
}

const struct format csv_format = {
	.name = "csv",
	.help = "Comma-separated values under a header of field names",
	.rows = print_rows,
	.header = print_header,
	.match = match_log,
};
