/* SPDX-License-Identifier: MIT */
#include "format/format.h"
#include "util/text.h"

/* A quote becomes '"'"' and not '\'', whose backslash a `read` without -r would remove. */
static void add_quoted(struct buffer *out, const char *text)
{
	buffer_add_char(out, '\'');
	for (const char *quote; (quote = strchr(text, '\'')); text = quote + 1) {
		buffer_add(out, text, quote - text);
		buffer_add_text(out, "'\"'\"'");
	}
	buffer_add_text(out, text);
	buffer_add_char(out, '\'');
}

static void add_pair(const struct printer *printer, const struct field *field,
		     const struct value *value, struct buffer *out)
{
	char scratch[CELL_SIZE];

	format_add_identifier(out, field->name);
	buffer_add_char(out, '=');
	if (!value_ok(value))
		return;

	const char *text = printer_cell(printer, field, value, scratch);
	if (field->type == TYPE_NUMBER)
		buffer_add_text(out, text);
	else
		add_quoted(out, text);
}

static void print_rows(struct printer *printer, const struct table *table, struct buffer *out)
{
	const struct columns *columns = &printer->columns;

	for (size_t r = 0; r < table->n_rows; r++) {
		for (size_t c = 0; c < columns->count; c++) {
			add_pair(printer, printer_field(printer, c),
				 &table_row(table, r)[columns->ids[c]], out);
			buffer_add_char(out, c + 1 < columns->count ? ' ' : '\n');
		}
	}
}

/* What follows the shell word at TEXT, and the blanks after it. */
static const char *skip_word(const char *text)
{
	for (char quote = 0; *text && (quote || *text != ' '); text++) {
		if (*text == quote)
			quote = 0;
		else if (!quote && (*text == '\'' || *text == '"'))
			quote = *text;
	}
	return text + strspn(text, " ");
}

static enum log_match match_log(const struct printer *printer, const char *line)
{
	AUTO(buffer_free) struct buffer key = { 0 };

	for (size_t c = 0; c < printer->columns.count; c++) {
		buffer_truncate(&key, 0);
		format_add_identifier(&key, printer_field(printer, c)->name);
		buffer_add_char(&key, '=');
		if (!text_after(line, key.data))
			return LOG_OTHER;
		line = skip_word(line);
	}
	return *line ? LOG_OTHER : LOG_SAME;
}

const struct format kv_format = {
	.name = "kv",
	.help = "key=value pairs, a row a line, safe for a shell's eval",
	.rows = print_rows,
	.match = match_log,
};
