/* SPDX-License-Identifier: MIT */
/* InfluxDB's line protocol. */
#include <inttypes.h>

#include "format/labels.h"
#include "util/alloc.h"
#include "util/text.h"

#define TAG_SPECIALS ", ="

struct influx_state {
	struct field_set tags;
	struct field_set fields;
	struct series_keys keys;
};

static void open_influx(struct printer *printer, struct field_set *needs)
{
	struct influx_state *state = printer->state = xcalloc(1, sizeof(*state));

	state->tags = series_key_fields(printer);
	field_set_add(&state->tags, SAMPLE_HOST);
	state->fields = printer->columns.fields;
	if (series_has_state(printer))
		field_set_add(&state->fields, GPU_STATE);
	FIELD_SET_FOREACH(id, &state->tags)
		field_set_remove(&state->fields, id);
	/* It is the point's timestamp, and InfluxDB reserves the name. */
	field_set_remove(&state->tags, SAMPLE_TIME);
	field_set_remove(&state->fields, SAMPLE_TIME);

	field_set_merge(needs, &state->tags);
	field_set_merge(needs, &state->fields);
}

static void close_influx(struct printer *printer)
{
	struct influx_state *state = printer->state;

	series_keys_free(&state->keys);
	free(state);
}

/* A tag has no spelling for a backslash before a separator, so that one becomes U+FFFD. */
static void add_tag_value(struct buffer *out, const char *text)
{
	for (; *text; text++) {
		if (*text == '\\' && (!text[1] || strchr(TAG_SPECIALS, text[1]))) {
			buffer_add_text(out, "\uFFFD");
			continue;
		}
		if (strchr(TAG_SPECIALS, *text))
			buffer_add_char(out, '\\');
		buffer_add_char(out, *text);
	}
}

static void add_tags(struct buffer *out, const struct printer *printer, const struct value *row)
{
	const struct influx_state *state = printer->state;
	char scratch[CELL_SIZE];

	FIELD_SET_FOREACH(id, &state->tags) {
		const struct field *field = &printer->schema->fields[id];

		if (!value_ok(&row[id]) || (field_is_text(field) && !*row[id].text))
			continue;
		buffer_printf(out, ",%s=", field->name);
		add_tag_value(out, printer_cell(printer, field, &row[id], scratch));
	}
}

static void add_field(struct buffer *out, const struct printer *printer, const struct field *field,
		      const struct value *value)
{
	char scratch[CELL_SIZE];
	const char *text = printer_cell(printer, field, value, scratch);

	buffer_add_text(out, field->name);
	buffer_add_char(out, '=');
	if (field->type != TYPE_NUMBER) {
		buffer_add_char(out, '"');
		format_add_escaped(out, text, "\\\"");
		buffer_add_char(out, '"');
		return;
	}
	/* A field's type must never change, so it follows the unit and not the value. */
	buffer_add_text(out, text);
	if (!unit_info(field->unit, printer->exact_bytes)->decimals)
		buffer_add_char(out, 'i');
}

static void add_fields(struct buffer *out, const struct printer *printer, const struct value *row)
{
	const struct influx_state *state = printer->state;
	char separator = ' ';

	FIELD_SET_FOREACH(id, &state->fields) {
		if (!value_ok(&row[id]))
			continue;
		buffer_add_char(out, separator);
		add_field(out, printer, &printer->schema->fields[id], &row[id]);
		separator = ',';
	}
	/* A point needs a field. */
	if (separator == ' ')
		buffer_add_text(out, " present=true");
}

static void print_rows(struct printer *printer, const struct table *table, struct buffer *out)
{
	struct influx_state *state = printer->state;

	series_keys_reset(&state->keys);
	for (size_t r = 0; r < table->n_rows; r++) {
		const struct value *row = table_row(table, r);
		struct buffer *key = series_keys_next(&state->keys);

		/* Points at different times, such as a report's windows, are one series. */
		add_tags(key, printer, row);
		buffer_printf(key, " %" PRId64, value_number_or(&row[SAMPLE_TIME], 0));
	}
	series_keys_finish(&state->keys);

	for (size_t r = 0; r < table->n_rows; r++) {
		const struct value *row = table_row(table, r);
		const size_t number = series_key_number(&state->keys, r);
		const char *key = series_key(&state->keys, r);

		series_add_prefix(out, printer);
		buffer_add(out, key, (size_t)(strrchr(key, ' ') - key));
		if (number > 1)
			buffer_printf(out, "," SERIES_REPEAT "=%zu", number);
		add_fields(out, printer, row);
		if (value_ok(&row[SAMPLE_TIME]) && row[SAMPLE_TIME].number > 0)
			buffer_printf(out, " %" PRId64 "000", row[SAMPLE_TIME].number);
		buffer_add_char(out, '\n');
	}
}

/* Each point names its own fields, so any of gpuq's points can follow any other. */
static enum log_match match_log(UNUSED const struct printer *printer, const char *line)
{
	const char *rest = text_after(line, "gpuq");

	if (!rest)
		return LOG_OTHER;
	rest += strspn(rest, "_abcdefghijklmnopqrstuvwxyz");
	return (*rest == ',' || *rest == ' ') && strchr(rest, '=') ? LOG_SAME : LOG_OTHER;
}

const struct format influx_format = {
	.name = "influx",
	.help = "InfluxDB line protocol, in gpuq's own names and units",
	.open = open_influx,
	.close = close_influx,
	.rows = print_rows,
	.match = match_log,
};
