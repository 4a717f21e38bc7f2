/* SPDX-License-Identifier: MIT */
#include "cli/source.h"
#include "commands/commands.h"
#include "doctor/doctor.h"
#include "events/event.h"
#include "linux/sysroot.h"
#include "stats/summary.h"
#include "util/clock.h"
#include "util/signals.h"

enum about {
	ABOUT_FIELD = SAMPLE_FIELD_COUNT,
	ABOUT_ROWS,
	ABOUT_TYPE,
	ABOUT_UNIT,
	ABOUT_MEANING,
	ABOUT_INDEX,
	ABOUT_STATUS,
	ABOUT_SOURCE,
	ABOUT_COUNT,
};

#define FIELD FIELD_INITIALIZER
/* clang-format off */
static const struct field about_fields[ABOUT_COUNT] = {
#include "model/sample-fields.def"
	FIELD(FIELD, "field", TEXT, NONE, KEY, 0, "Name of the field")
	FIELD(ROWS, "rows", TEXT, NONE, KEY, 0, "Which rows have it: any, gpu, client, summary, event...")
	FIELD(TYPE, "type", TEXT, NONE, LABEL, 0, "Type of the field: number, text, set or time")
	FIELD(UNIT, "unit", TEXT, NONE, LABEL, 0, "Unit in which the field is printed")
	FIELD(MEANING, "meaning", TEXT, NONE, LABEL, 0, "What the field means")
	FIELD(INDEX, "index", NUMBER, NONE, KEY, 0, "With -d: the index of the GPU")
	FIELD(STATUS, "status", TEXT, NONE, LABEL, 0, "With -d: ok, or why the value is missing")
	FIELD(SOURCE, "source", TEXT, NONE, LABEL, 0, "With -d: where the value is read")
};
/* clang-format on */
#undef FIELD

static const struct schema *fields_schema(void)
{
	static const struct schema schema = { .name = "field",
					      .fields = about_fields,
					      .n_fields = ABOUT_COUNT };

	return &schema;
}

const struct schema *command_schema(enum command_id command)
{
	static const struct schema *(*const schemas[COMMAND_COUNT])(void) = {
#define COMMAND(id, run, schema, ...) schema,
#include "cli/commands.def"
#undef COMMAND
	};

	return schemas[command]();
}

static struct value *describe(struct table *table, const struct field *field, const char *rows,
			      bool exact_bytes)
{
	static const char *const types[] = {
		[TYPE_NUMBER] = "number",
		[TYPE_TEXT] = "text",
		[TYPE_SET] = "set",
		[TYPE_TIME] = "time",
	};
	const char *unit = unit_info(field->unit, exact_bytes)->symbol;
	struct value *row = table_add_row(table);

	row[ABOUT_FIELD] = value_text(field->name);
	row[ABOUT_ROWS] = value_text(rows);
	row[ABOUT_TYPE] = value_text(types[field->type]);
	row[ABOUT_MEANING] = value_text(field->help);
	if (unit[0])
		row[ABOUT_UNIT] = value_text(unit);
	return row;
}

static void describe_range(struct table *table, const struct schema *schema, size_t first,
			   size_t end, const char *rows, bool exact_bytes)
{
	for (size_t id = first; id < end; id++) {
		const struct field *field = &schema->fields[id];
		/* A GPU's identity is in every kind of row, and is listed once. */
		const bool borrowed = (field->flags & IDENTITY) && !schema_is_gpu(schema);

		if (!(field->flags & INTERNAL) && !borrowed)
			describe(table, field, rows, exact_bytes);
	}
}

static void describe_all(struct table *table, bool exact_bytes)
{
	describe_range(table, gpu_schema(), 0, SAMPLE_FIELD_COUNT, "any", exact_bytes);
	for (enum command_id command = 0; command < COMMAND_COUNT; command++) {
		const struct schema *schema = command_schema(command);
		enum command_id first = 0;

		while (command_schema(first)->name != schema->name)
			first++;
		if (schema->listed_by_fields && first == command)
			describe_range(table, schema, SAMPLE_FIELD_COUNT, schema->n_fields,
				       schema->name, exact_bytes);
	}
}

static enum status describe_gpus(struct table *table, const struct options *options)
{
	const struct field *fields = gpu_schema()->fields;
	struct ticker ticker = { 0 };
	struct sampler_request request = live_request(options, &ticker);

	request.sources = true;
	for (size_t id = SAMPLE_FIELD_COUNT; id < GPU_FIELD_COUNT; id++)
		if (!(fields[id].flags & INTERNAL))
			field_set_add(&request.fields, id);
	signals_catch_stop();

	struct sampler *sampler = sampler_open(&request);
	const struct sample *sample = sampler_next(sampler, &ticker);
	for (size_t i = 0; sample && i < sample->gpus.n_rows; i++) {
		const struct value *gpu = table_row(&sample->gpus, i);

		FIELD_SET_FOREACH(id, &request.fields) {
			const char *source = sampler_source(sampler, gpu[GPU_INDEX].number, id);
			struct value *row = describe(table, &fields[id], "gpu", options->bytes);

			row[ABOUT_INDEX] = gpu[GPU_INDEX];
			row[ABOUT_STATUS] = value_text(value_state_name(gpu[id].state));
			if (source)
				row[ABOUT_SOURCE] = table_text(table, source);
		}
	}
	return sampler_close(sampler);
}

int fields_run(const struct options *options)
{
	const struct pipeline_spec spec = {
		.schema = fields_schema(),
		.default_fields = options->device ? "field,index,unit,status,source"
						  : "field,rows,unit,meaning",
	};
	struct pipeline *pipeline = pipeline_open(options, &spec);
	AUTO(table_free) struct table table = { .schema = spec.schema };
	enum status status = STATUS_OK;

	table_reset(&table, &(struct stamp){ .time = clock_wall(), .host = sysroot_hostname() });
	if (options->device)
		status = describe_gpus(&table, options);
	else
		describe_all(&table, options->bytes);
	if (!signals_stopping())
		pipeline_emit(pipeline, &table);
	return status_worst(status, pipeline_close(pipeline));
}
