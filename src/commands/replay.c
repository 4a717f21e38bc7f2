/* SPDX-License-Identifier: MIT */
#include "cli/source.h"
#include "commands/commands.h"
#include "format/columns.h"
#include "stats/downsample.h"
#include "util/message.h"
#include "util/signals.h"

struct replay {
	bool of_clients;
	struct history *history;
	struct downsampler *downsampler; /* NULL without --every */
	bool any_read;
};

static struct table *next_rows(struct replay *replay)
{
	struct table *rows;

	if (replay->downsampler) {
		rows = downsampler_next(replay->downsampler);
	} else {
		struct sample *sample = history_next(replay->history);

		rows = !sample ? NULL : replay->of_clients ? &sample->clients : &sample->gpus;
	}
	replay->any_read |= rows != NULL;
	return rows;
}

/* Its values read "unsupported", which would blame the GPU. */
static void note_unrecorded(const struct replay *replay, const struct schema *schema,
			    const char *list)
{
	AUTO(columns_free) struct columns columns = columns_parse(schema, list, "time");

	FIELD_SET_FOREACH(id, &columns.named) {
		if (id >= SAMPLE_FIELD_COUNT && id < GPU_FIELD_COUNT &&
		    !field_set_has(history_fields((struct source *)replay->history), id))
			message("%s was not recorded", schema->fields[id].name);
	}
}

int replay_run(const struct options *options)
{
	const struct pipeline_spec spec = {
		.schema = options->clients ? client_schema() : gpu_schema(),
		.default_fields = options->clients ? CLIENTS_FIELDS : WATCH_FIELDS,
		.stream = true,
	};
	struct history_request request = history_request(options);

	request.needs_intervals = options->every;

	struct replay replay = { .of_clients = options->clients,
				 .history = (struct history *)history_source_open(&request) };
	struct pipeline *pipeline = pipeline_open(options, &spec);
	struct table *rows;

	if (options->every)
		replay.downsampler = downsampler_new(replay.history, options->every, spec.schema,
						     pipeline_needs(pipeline));
	signals_catch_stop();
	while ((rows = next_rows(&replay)) && pipeline_emit(pipeline, rows))
		continue;
	if (!rows && replay.any_read && !signals_stopping())
		note_unrecorded(&replay, spec.schema, options->fields);
	downsampler_free(replay.downsampler);
	return status_worst(history_close(replay.history), pipeline_close(pipeline));
}
