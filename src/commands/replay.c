/* SPDX-License-Identifier: MIT */
#include "cli/source.h"
#include "commands/commands.h"
#include "format/columns.h"
#include "stats/downsample.h"
#include "util/message.h"
#include "util/signals.h"

/* The values of such a field read "unsupported", which would blame the GPU. */
static void note_unrecorded(const struct source *history, const struct schema *schema,
			    const char *list)
{
	AUTO(columns_free) struct columns columns = columns_parse(schema, list, "time");

	FIELD_SET_FOREACH(id, &columns.named) {
		if (id >= SAMPLE_FIELD_COUNT && id < GPU_FIELD_COUNT &&
		    !field_set_has(history_fields(history), id))
			message("%s was not recorded", schema->fields[id].name);
	}
}

int replay_run(const struct options *options)
{
	const enum row_kind kind = options->clients ? ROWS_CLIENT : ROWS_GPU;
	const struct schema *schema = recorded_schema(kind);
	const struct pipeline_spec spec = {
		.schema = schema,
		.default_fields =
			options->partitions ? schema->partition_fields : schema->default_fields,
		.stream = true,
		.recorded = true,
	};
	struct history_request request = history_request(options);

	request.needs_intervals = options->every;

	struct source *history = history_source_open(&request), *source = history;
	struct pipeline *pipeline = pipeline_open(options, &spec);
	struct sample *sample;
	bool any_read = false;

	if (field_set_has(pipeline_needs(pipeline), SAMPLE_CMD_STATUS))
		history_find_statuses(history, false);
	if (options->every)
		source = downsampler_open(history, options->every, kind, pipeline_needs(pipeline));
	signals_catch_stop();
	while ((sample = source->next(source)) && pipeline_emit(pipeline, &sample->tables[kind]))
		any_read = true;
	if (!sample && any_read && !signals_stopping())
		note_unrecorded(history, schema, options->fields);

	const enum status status = pipeline_close(pipeline);

	return status_worst(source->close(source), status);
}
