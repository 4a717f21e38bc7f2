/* SPDX-License-Identifier: MIT */
#include "format/missing.h"

#include <inttypes.h>

#include "util/message.h"

void missing_fill(const struct printer *printer, struct table *table, struct buffer *scratch)
{
	for (size_t r = 0; r < table->n_rows; r++) {
		struct value *row = table_row(table, r);

		buffer_truncate(scratch, 0);
		for (size_t c = 0; c < printer->columns.count; c++) {
			const size_t id = printer->columns.ids[c];

			if (id == SAMPLE_MISSING || value_ok(&row[id]))
				continue;
			if (scratch->length)
				buffer_add_char(scratch, ',');
			buffer_add_text(scratch, printer_field(printer, c)->name);
			buffer_add_char(scratch, ':');
			buffer_add_text(scratch, value_state_name(row[id].state));
		}
		row[SAMPLE_MISSING] = table_text(table, buffer_text(scratch));
	}
}

static bool lacks(const struct printer *printer, const struct value *row, enum value_state reason)
{
	for (size_t c = 0; c < printer->columns.count; c++)
		if (row[printer->columns.ids[c]].state == reason)
			return true;
	return false;
}

static void advise_asleep(const struct printer *printer, const struct table *table)
{
	AUTO(buffer_free) struct buffer indexes = { 0 };
	size_t count = 0;
	int64_t last = -1;
	bool any = false;

	for (size_t r = 0; r < table->n_rows; r++) {
		const struct value *row = table_row(table, r);

		if (!lacks(printer, row, VALUE_ASLEEP))
			continue;
		any = true;
		if (!value_ok(&row[GPU_INDEX]) || row[GPU_INDEX].number == last)
			continue;
		last = row[GPU_INDEX].number;
		buffer_printf(&indexes, "%s%" PRId64, count++ ? ", " : "", last);
	}
	if (count > 1)
		message_once("GPUs %s are asleep and were left so; --wake reads them",
			     indexes.data);
	else if (count)
		message_once("GPU %s is asleep and was left so; --wake reads it", indexes.data);
	else if (any)
		message_once("a GPU is asleep and was left so; --wake reads it");
}

void missing_advise_denied(const struct printer *printer, const struct table *table)
{
	AUTO(buffer_free) struct buffer names = { 0 };

	FIELD_SET_FOREACH(id, &printer->columns.fields) {
		for (size_t r = 0; r < table->n_rows; r++) {
			if (table_row(table, r)[id].state != VALUE_DENIED)
				continue;
			buffer_printf(&names, "%s%s", names.length ? ", " : "",
				      printer->schema->fields[id].name);
			break;
		}
	}
	if (names.length)
		message_once("permission to read %s was denied; 'gpuq doctor' says what grants it",
			     names.data);
}

void missing_advise(const struct printer *printer, const struct table *table)
{
	if (!schema_names_gpu(printer->schema))
		return;
	advise_asleep(printer, table);
	missing_advise_denied(printer, table);
}
