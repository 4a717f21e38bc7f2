/* SPDX-License-Identifier: MIT */
/* json and jsonl. */
#include <jansson.h>

#include "format/format.h"
#include "util/message.h"

/* Numbers are rounded first, and 15 digits then print them as they were rounded. */
#define DUMP_FLAGS (JSON_COMPACT | JSON_REAL_PRECISION(15))

static json_t *number_to_json(const struct unit_info *unit, int64_t number)
{
	const int64_t rounded = unit_round(unit, number);
	int64_t one = 1;

	for (unsigned int i = 0; i < unit->decimals; i++)
		one *= 10;
	if (one == 1 || (unit->drops_zeros && rounded % one == 0))
		return json_integer(rounded / one);
	return json_real((double)rounded / (double)one);
}

static json_t *value_to_json(const struct printer *printer, const struct field *field,
			     const struct value *value)
{
	char scratch[CELL_SIZE];

	if (!value_ok(value))
		return json_null();
	if (field->type == TYPE_NUMBER)
		return number_to_json(unit_of_field(field, printer->exact_bytes), value->number);
	return json_string(printer_cell(printer, field, value, scratch));
}

static json_t *row_to_json(const struct printer *printer, const struct value *row)
{
	json_t *object = json_object();

	for (size_t c = 0; c < printer->columns.count; c++) {
		const struct field *field = printer_field(printer, c);
		json_t *json = value_to_json(printer, field, &row[printer->columns.ids[c]]);

		if (json_object_set_new_nocheck(object, field->name, json) < 0)
			die(STATUS_IO, "cannot put %s into JSON", field->name);
	}
	return object;
}

static int add_bytes(const char *bytes, size_t length, void *out)
{
	buffer_add(out, bytes, length);
	return 0;
}

void format_add_json(struct buffer *out, const struct printer *printer, const struct field *field,
		     const struct value *value)
{
	json_auto_t *json = value_to_json(printer, field, value);

	if (json_dump_callback(json, add_bytes, out, DUMP_FLAGS | JSON_ENCODE_ANY) < 0)
		die(STATUS_IO, "cannot put %s into JSON", field->name);
}

static void add_line(struct buffer *out, const json_t *json)
{
	if (json_dump_callback(json, add_bytes, out, DUMP_FLAGS) < 0)
		die(STATUS_IO, "out of memory");
	buffer_add_char(out, '\n');
}

static void print_array(struct printer *printer, const struct table *table, struct buffer *out)
{
	json_auto_t *array = json_array();

	for (size_t r = 0; r < table->n_rows; r++)
		if (json_array_append_new(array, row_to_json(printer, table_row(table, r))) < 0)
			die(STATUS_IO, "out of memory");
	add_line(out, array);
}

static void print_objects(struct printer *printer, const struct table *table, struct buffer *out)
{
	for (size_t r = 0; r < table->n_rows; r++) {
		json_auto_t *object = row_to_json(printer, table_row(table, r));

		add_line(out, object);
	}
}

static enum log_match match_keys(const struct printer *printer, const json_t *object)
{
	size_t n_keys = 0;

	FIELD_SET_FOREACH(id, &printer->columns.fields) {
		if (!json_object_get(object, printer->schema->fields[id].name))
			return LOG_OTHER;
		n_keys++;
	}
	return json_object_size(object) == n_keys ? LOG_SAME : LOG_OTHER;
}

static enum log_match match_array(const struct printer *printer, const char *line)
{
	json_auto_t *array = json_loads(line, 0, NULL);

	if (json_is_array(array) && !json_array_size(array))
		return LOG_UNDECIDED;
	return match_keys(printer, json_array_get(array, 0));
}

static enum log_match match_object(const struct printer *printer, const char *line)
{
	json_auto_t *object = json_loads(line, 0, NULL);

	return match_keys(printer, object);
}

const struct format json_format = {
	.name = "json",
	.help = "An array of objects a sample, on one line",
	.rows = print_array,
	.match = match_array,
};

const struct format jsonl_format = {
	.name = "jsonl",
	.help = "An object a row, each on its own line",
	.rows = print_objects,
	.match = match_object,
};
