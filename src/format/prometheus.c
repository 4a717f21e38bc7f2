/* SPDX-License-Identifier: MIT */
/* The Prometheus text format, without timestamps, which the textfile collector refuses. */
#include "format/labels.h"
#include "util/alloc.h"
#include "util/text.h"

struct prometheus_state {
	struct field_set metrics;
	struct field_set labels; /* on every series */
	struct field_set info; /* further labels, on the _info series alone */
	struct field_set sets; /* of state_sets */
	struct series_keys keys;
	struct buffer name;
};

/* A field that is shown as a series for each of its words, with the value 1 or 0. */
struct state_set {
	size_t id;
	const char *label;
	const char *help;
};

static const struct state_set state_sets[] = {
	{ GPU_STATE, "state", "1 for the state that the GPU is in" },
	{ GPU_THROTTLE, "reason", "1 for each reason that holds the clock down" },
	{ GPU_HEALTH, "level", "1 for the level of the GPU's health" },
	{ GPU_HEALTH_DETAIL, "cause", "1 for each cause of a warning or a fault" },
};

static const struct unit_info *metric_unit(const struct field *field)
{
	return unit_metric(field->type == TYPE_TIME ? UNIT_SECONDS : field->unit);
}

/* Numbers that name something, such as a uid, are labels like text. */
static bool is_metric(const struct schema *schema, size_t id)
{
	const struct field *field = &schema->fields[id];

	if (field_is_text(field) || field->role == ROLE_KEY)
		return false;
	return field->role != ROLE_LABEL || *metric_unit(field)->symbol || id == SAMPLE_MISSED;
}

static void choose_defaults(struct printer *printer)
{
	const struct schema *schema = printer->schema;
	struct columns columns = { 0 };
	bool measures = false;

	FIELD_SET_FOREACH(id, &printer->columns.fields) {
		if (id < SAMPLE_FIELD_COUNT)
			continue;
		measures |= is_metric(schema, id);
		columns_add(&columns, id);
	}
	/* A command that measures nothing, such as list, must not start to. */
	if (!measures) {
		columns_free(&columns);
		return;
	}
	if (schema->metric_labels) {
		columns_free(&columns);
		columns = columns_parse(schema, NULL, schema->metric_labels);
	}
	for (size_t id = schema_first_own(schema); id < schema->n_fields; id++)
		if (is_metric(schema, id) && !(schema->fields[id].flags & (INTERNAL | ON_REQUEST)))
			columns_add(&columns, id);
	columns_free(&printer->columns);
	printer->columns = columns;
}

static void open_prometheus(struct printer *printer, struct field_set *needs)
{
	struct prometheus_state *state = printer->state = xcalloc(1, sizeof(*state));
	const bool has_state = series_has_state(printer);

	state->labels = series_key_fields(printer);
	FIELD_SET_FOREACH(id, &printer->columns.fields) {
		if (field_set_has(&state->labels, id))
			continue;

		const bool is_named = field_set_has(&printer->columns.named, id);
		const bool is_set = id == GPU_HEALTH || id == GPU_HEALTH_DETAIL ||
				    (id == GPU_THROTTLE && !is_named);

		if (is_metric(printer->schema, id))
			field_set_add(&state->metrics, id);
		else if (has_state && is_set)
			field_set_add(&state->sets, id);
		else if (is_named)
			field_set_add(&state->labels, id);
		else if (!has_state || id != GPU_STATE)
			field_set_add(&state->info, id);
	}
	field_set_merge(needs, &state->labels);
	if (has_state)
		field_set_add(&state->sets, GPU_STATE);
	field_set_merge(needs, &state->sets);
}

static void close_prometheus(struct printer *printer)
{
	struct prometheus_state *state = printer->state;

	series_keys_free(&state->keys);
	buffer_free(&state->name);
	free(state);
}

/* Each label is followed by a comma, and end_labels() takes back the last. */
static void add_label(struct buffer *out, const char *name, const char *text)
{
	format_add_identifier(out, name);
	buffer_add_text(out, "=\"");
	format_add_escaped(out, text, "\\\"");
	buffer_add_text(out, "\",");
}

static void add_labels(struct buffer *out, const struct printer *printer,
		       const struct field_set *fields, const struct value *row)
{
	char scratch[CELL_SIZE];

	FIELD_SET_FOREACH(id, fields) {
		const struct field *field = &printer->schema->fields[id];
		const char *text =
			value_ok(&row[id]) ? printer_cell(printer, field, &row[id], scratch) : "";

		if (*text)
			add_label(out, field->name, text);
	}
}

static void end_labels(struct buffer *out, const char *value)
{
	const bool any = out->data[out->length - 1] == ',';

	buffer_truncate(out, out->length - 1);
	buffer_add_text(out, any ? "} " : " ");
	buffer_add_text(out, value);
	buffer_add_char(out, '\n');
}

/* All the series of one name. Its two comment lines are written only once it has a series. */
struct family {
	const struct printer *printer;
	struct buffer *out;
	const char *help;
	bool is_counter;
	bool announced;
};

static void name_family(const struct family *family, const char *name, const char *suffix)
{
	struct buffer *full = &((struct prometheus_state *)family->printer->state)->name;
	const size_t length = strlen(suffix);

	buffer_truncate(full, 0);
	series_add_prefix(full, family->printer);
	buffer_add_char(full, '_');
	/* In the rows of links, link.tx is gpuq_link_tx. */
	format_add_identifier(full, text_after(name, PATHF("%s.", family->printer->schema->name))
					    ?: name);
	if (full->length < length || !text_equal(full->data + full->length - length, suffix))
		buffer_add_text(full, suffix);
	if (family->is_counter)
		buffer_add_text(full, "_total");
}

/* Writes a row's series as far as its labels, for the caller to add to and end. */
static void start_series(struct family *family, const char *labels, size_t row)
{
	const struct prometheus_state *state = family->printer->state;
	const size_t number = series_key_number(&state->keys, row);
	struct buffer *out = family->out;

	if (!family->announced) {
		buffer_printf(out, "# HELP %s ", state->name.data);
		format_add_escaped(out, family->help, "\\");
		buffer_printf(out, "\n# TYPE %s %s\n", state->name.data,
			      family->is_counter ? "counter" : "gauge");
	}
	family->announced = true;
	buffer_add(out, state->name.data, state->name.length);
	buffer_add_char(out, '{');
	buffer_add_text(out, labels);
	if (number > 1)
		buffer_printf(out, SERIES_REPEAT "=\"%zu\",", number);
}

static void print_info(const struct printer *printer, const struct table *table, struct buffer *out)
{
	const struct prometheus_state *state = printer->state;
	struct family family = { printer, out, .help = "Always 1; the labels carry the text" };

	name_family(&family, "info", "");
	for (size_t r = 0; r < table->n_rows; r++) {
		start_series(&family, series_key(&state->keys, r), r);
		add_labels(out, printer, &state->info, table_row(table, r));
		end_labels(out, "1");
	}
}

static void print_state_set(const struct printer *printer, const struct table *table,
			    const struct state_set *set, struct buffer *out)
{
	const struct prometheus_state *state = printer->state;
	const struct field *field = &printer->schema->fields[set->id];
	struct family family = { printer, out, .help = set->help };
	AUTO(buffer_free) struct buffer labels = { 0 };
	struct field_set others = state->labels;

	/* With -o state, all series have that label, and these must not have it twice. */
	field_set_remove(&others, set->id);
	name_family(&family, field->name, "");
	for (size_t r = 0; r < table->n_rows; r++) {
		const struct value *row = table_row(table, r);

		if (!value_ok(&row[set->id]))
			continue;
		buffer_truncate(&labels, 0);
		add_labels(&labels, printer, &others, row);
		FIELD_WORDS_FOREACH(word, field) {
			/* An empty set is all zeros. */
			if (text_equal(word, "none"))
				continue;
			start_series(&family, buffer_text(&labels), r);
			add_label(out, set->label, word);
			end_labels(out, text_has_word(row[set->id].text, "+", word) ? "1" : "0");
		}
	}
}

static void print_metric(const struct printer *printer, const struct table *table, size_t id,
			 struct buffer *out)
{
	const struct prometheus_state *state = printer->state;
	const struct field *field = &printer->schema->fields[id];
	const struct unit_info *unit = metric_unit(field);
	struct family family = { printer, out, .help = field->help ?: field->name,
				 .is_counter = field->role == ROLE_COUNTER };
	char number[NUMBER_SIZE];

	name_family(&family, field->name, unit->symbol);
	for (size_t r = 0; r < table->n_rows; r++) {
		const struct value *value = &table_row(table, r)[id];

		if (!value_ok(value))
			continue;
		unit_format(number, unit, value->number);
		start_series(&family, series_key(&state->keys, r), r);
		end_labels(out, number);
	}
}

static void print_rows(struct printer *printer, const struct table *table, struct buffer *out)
{
	struct prometheus_state *state = printer->state;

	series_keys_reset(&state->keys);
	for (size_t r = 0; r < table->n_rows; r++)
		add_labels(series_keys_next(&state->keys), printer, &state->labels,
			   table_row(table, r));
	series_keys_finish(&state->keys);

	print_info(printer, table, out);
	for (size_t i = 0; i < ARRAY_SIZE(state_sets); i++)
		if (field_set_has(&state->sets, state_sets[i].id))
			print_state_set(printer, table, &state_sets[i], out);
	FIELD_SET_FOREACH(id, &state->metrics)
		print_metric(printer, table, id, out);
}

const struct format prometheus_format = {
	.name = "prometheus",
	.help = "Metrics in base units, for node_exporter's textfile collector",
	.defaults = choose_defaults,
	.open = open_prometheus,
	.close = close_prometheus,
	.rows = print_rows,
};
