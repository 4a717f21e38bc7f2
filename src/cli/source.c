/* SPDX-License-Identifier: MIT */
#include "cli/source.h"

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

enum status live_print(const struct options *options, const struct schema *schema,
		       const char *default_fields, int64_t default_interval)
{
	struct ticker ticker = live_ticker(options, default_interval);
	struct sampler_request request = live_request(options, &ticker);
	const struct pipeline_spec spec = {
		.schema = schema,
		.default_fields = default_fields,
		.stream = ticker.interval,
	};
	struct pipeline *pipeline = pipeline_open(options, &spec);

	request.fields = *pipeline_needs(pipeline);
	request.clients = schema != gpu_schema();
	signals_catch_stop();

	struct sampler *sampler = sampler_open(&request);
	for (struct sample *sample; (sample = sampler_next(sampler, &ticker));)
		if (!pipeline_emit(pipeline, request.clients ? &sample->clients : &sample->gpus))
			break;

	const enum status status = pipeline_close(pipeline);
	return status_worst(status, sampler_close(sampler));
}
