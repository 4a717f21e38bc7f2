/* SPDX-License-Identifier: MIT */
/*
 * usage: soak SAMPLES [gpuq's options for watch or clients]
 * Runs the real stream without waiting between samples. After a tenth of them, and at the end,
 * it stops itself, so that a test can weigh it and its helpers.
 */
#include <signal.h>

#include "cli/source.h"
#include "util/clock.h"

int main(int argc, char **argv)
{
	const long n_samples = argc > 2 ? strtol(argv[1], NULL, 10) : 0;
	AUTO(options_free) struct options options;

	options_parse(&options, argc - 1, argv + 1);

	const bool clients = options.command == COMMAND_CLIENTS;
	const struct schema *schema = clients ? client_schema() : gpu_schema();
	const struct pipeline_spec spec = {
		.schema = schema,
		.default_fields = schema->default_fields,
		.stream = true,
	};
	struct ticker ticker = live_ticker(&options, SECOND);
	struct sampler_request request = live_request(&options, &ticker);
	struct pipeline *pipeline = pipeline_open(&options, &spec);

	request.fields = *pipeline_needs(pipeline);
	request.clients = clients;

	struct sampler *sampler = sampler_open(&request);
	for (long taken = 1; taken <= n_samples; taken++) {
		struct sample *sample = sampler_take(sampler, &ticker);

		if (!pipeline_emit(pipeline, clients ? &sample->clients : &sample->gpus))
			break;
		if (taken == n_samples / 10 || taken == n_samples)
			raise(SIGSTOP);
	}

	const enum status status = pipeline_close(pipeline);
	return status_worst(status, sampler_close(sampler));
}
