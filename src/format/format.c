/* SPDX-License-Identifier: MIT */
#include "format/format.h"

#include <ctype.h>
#include <strings.h>

#include "util/message.h"
#include "util/text.h"
#include "util/utf8.h"

/* How much of a refused log's first line a message shows. */
#define SHOWN_LENGTH 120

static const struct format *const formats[] = {
	&table_format, &csv_format,	   &json_format,   &jsonl_format,
	&kv_format,    &prometheus_format, &influx_format,
};

size_t format_count(void)
{
	return ARRAY_SIZE(formats);
}

const char *format_name(size_t index)
{
	return formats[index]->name;
}

const char *format_help(size_t index)
{
	return formats[index]->help;
}

const struct format *format_find(const char *name)
{
	for (size_t i = 0; i < format_count(); i++)
		if (strcasecmp(formats[i]->name, name) == 0)
			return formats[i];
	return NULL;
}

const struct format *format_require(const char *name)
{
	static const struct synonyms synonyms[] = {
		{ "table", "plain text" },
		{ "jsonl", "ndjson" },
		{ "kv", "env sh shell" },
		{ "prometheus", "metrics openmetrics" },
		{ 0 },
	};
	const struct format *format = strchr(name, '{') ? &template_format : format_find(name);
	struct suggestion suggestion = { .word = synonym_resolve(synonyms, name) };

	if (format)
		return format;
	if (strstr(name, "noheader") || strstr(name, "nounits"))
		die(STATUS_USAGE,
		    "unknown format '%s'; did you mean 'csv'? It has no units, and -H drops its header",
		    name);
	for (size_t i = 0; i < format_count(); i++)
		suggestion_offer(&suggestion, formats[i]->name);
	die(STATUS_USAGE, "unknown format '%s'%s", name,
	    DID_YOU_MEAN(suggestion.best, "; 'gpuq help formats' lists them"));
}

const char *printer_cell(const struct printer *printer, const struct field *field,
			 const struct value *value, char scratch[CELL_SIZE])
{
	if (field_is_text(field))
		return value->text;
	if (field->type == TYPE_TIME)
		return clock_format(scratch, value->number, false);
	unit_format(scratch, unit_of_field(field, printer->exact_bytes), value->number);
	return scratch;
}

void format_add_identifier(struct buffer *out, const char *name)
{
	const size_t start = out->length;

	buffer_add_text(out, name);
	for (char *dot = out->data + start; (dot = strchr(dot, '.'));)
		*dot = '_';
}

void format_add_escaped(struct buffer *out, const char *text, const char *special)
{
	for (;;) {
		const size_t plain = strcspn(text, special);

		buffer_add(out, text, plain);
		text += plain;
		if (!*text)
			return;
		buffer_add_char(out, '\\');
		buffer_add_char(out, *text++);
	}
}

static bool could_be_value(const struct printer *printer, const struct field *field,
			   const char *cell)
{
	if (!*cell || text_equal(cell, "-"))
		return true;
	if (field_is_text(field))
		return schema_find(printer->schema, cell) < 0;
	if (field->type == TYPE_TIME)
		return isdigit((unsigned char)*cell) && strchr(cell, 'T');
	return !cell[strspn(cell, "-.0123456789")];
}

const struct field *first_line_field(const struct first_line *line)
{
	if (line->n_cells >= line->printer->columns.count)
		return NULL;
	return printer_field(line->printer, line->n_cells);
}

void first_line_add(struct first_line *line, const char *cell, bool is_its_heading)
{
	const struct field *field = first_line_field(line);

	line->n_cells++;
	line->n_headings += is_its_heading;
	line->n_values += field && could_be_value(line->printer, field, cell);
}

enum log_match first_line_match(const struct first_line *line)
{
	const size_t count = line->printer->columns.count;

	if (line->n_cells != count)
		return LOG_OTHER;
	if (line->n_headings == count || (line->printer->no_header && line->n_values == count))
		return LOG_SAME;
	return LOG_OTHER;
}

static bool refuse_log(const struct format *format, const struct printer *printer, const char *path,
		       const char *line)
{
	AUTO(buffer_free) struct buffer names = { 0 };

	for (size_t c = 0; c < printer->columns.count; c++)
		buffer_printf(&names, "%s%s", c ? "," : "", printer_field(printer, c)->name);
	message("%s has other columns or another format, and was left as it is: it starts with '%.*s%s'",
		path, SHOWN_LENGTH, line, strlen(line) > SHOWN_LENGTH ? "..." : "");
	if (format == &template_format)
		message("that line does not fit the template; name a new file");
	else
		message("these rows are -f %s -o %s; ask for what the file has, or name a new file",
			format->name, names.data);
	return false;
}

bool format_accepts_log(const struct format *format, const struct printer *printer,
			const char *path, char *head, size_t length)
{
	const char *end = memrchr(head, '\n', length);

	/* What follows the last line end may have been cut by the reading of HEAD. */
	if (end)
		length = end - head;
	if (memchr(head, '\0', length)) {
		message("%s is not UTF-8 text, and was left as it is; name a new file", path);
		return false;
	}
	head[length] = '\0';
	if (text_after(head, UTF8_BYTE_ORDER_MARK))
		head += strlen(UTF8_BYTE_ORDER_MARK);

	for (char *line; (line = strsep(&head, "\n"));) {
		line = text_trim(line);

		const enum log_match match = *line ? format->match(printer, line) : LOG_UNDECIDED;
		if (match != LOG_UNDECIDED)
			return match == LOG_SAME || refuse_log(format, printer, path, line);
	}
	return true;
}
