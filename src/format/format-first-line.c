/* SPDX-License-Identifier: MIT */
#include "format/format-first-line.h"

#include <ctype.h>

#include "util/text.h"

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
