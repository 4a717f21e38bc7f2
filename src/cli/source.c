/* SPDX-License-Identifier: MIT */
#include "cli/source.h"

#include "util/alloc.h"
#include "util/clock.h"
#include "util/signals.h"

struct ticker live_ticker(const struct options *options, int64_t default_interval)
{
	if (!default_interval && (options->count || options->duration))
		default_interval = SECOND;
	return (struct ticker){
		.interval = options->interval ?: default_interval,
		.count = options->count,
		.duration = options->duration,
	};
}

struct sampler_request live_request(const struct options *options, const struct ticker *ticker)
{
	return (struct sampler_request){
		.idle_clients = options->all,
		.pids = options->pids,
		.n_pids = options->n_pids,
		.devices = options->device,
		.display_adapters = options->all,
		.partitions = options->partitions,
		.wake = options->wake,
		.let_sleep = options->let_sleep,
		.interval = ticker->interval,
		.window = options->window,
		.deadline = options->deadline,
	};
}

struct live_source {
	struct source source;
	struct sampler *sampler;
	struct ticker *ticker;
};

static struct sample *next_live_sample(struct source *source)
{
	const struct live_source *live = (struct live_source *)source;

	return sampler_next(live->sampler, live->ticker);
}

static enum status close_live_source(struct source *source)
{
	AUTO(freep) struct live_source *live = (struct live_source *)source;

	return sampler_close(live->sampler);
}

struct source *live_source_open(const struct sampler_request *request, struct ticker *ticker)
{
	signals_catch_stop();

	struct sampler *sampler = sampler_open(request);
	struct live_source *live = xmalloc(sizeof(*live));

	*live = (struct live_source){
		.source.next = next_live_sample,
		.source.close = close_live_source,
		.source.segment = { .number = 1,
				    .interval = ticker->interval,
				    .fields = request->fields,
				    .has_clients = request->clients },
		.sampler = sampler,
		.ticker = ticker,
	};
	return &live->source;
}

struct history_request history_request(const struct options *options)
{
	return (struct history_request){
		.files = options->operands,
		.n_files = options->n_operands,
		.since = options->since,
		.until = options->until,
		.devices = options->device,
		.clients = options->clients,
		.partitions = options->partitions,
		.needs_times = options->every,
		.needs_intervals = true,
		.suggests_key = !options->fields && !options->format && !options->group_by &&
				!options->chart,
	};
}

enum status source_print(struct source *source, enum row_kind kind, struct pipeline *pipeline)
{
	for (struct sample *sample; (sample = source->next(source));)
		if (!pipeline_emit(pipeline, &sample->tables[kind]))
			break;

	const enum status status = pipeline_close(pipeline);
	return status_worst(status, source->close(source));
}
