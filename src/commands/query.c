/* SPDX-License-Identifier: MIT */
/* list, query, watch and clients, which differ only in their rows and defaults. */
#include "cli/source.h"
#include "commands/commands.h"
#include "commands/overview.h"
#include "util/clock.h"

#define READINGS "util,mem.used,mem.total,power,temp,freq,name"

static enum status print_live(const struct options *options, enum row_kind kind,
			      const char *default_fields, int64_t default_interval)
{
	struct ticker ticker = live_ticker(options, default_interval);
	struct sampler_request request = live_request(options, &ticker);
	const struct pipeline_spec spec = {
		.schema = row_schema(kind),
		.default_fields = default_fields,
		.stream = ticker.interval,
	};
	struct pipeline *pipeline = pipeline_open(options, &spec);

	request.fields = *pipeline_needs(pipeline);
	request.clients = kind == ROWS_CLIENT;
	return source_print(live_source_open(&request, &ticker), kind, pipeline);
}

int list_run(const struct options *options)
{
	return print_live(options, ROWS_GPU,
			  options->partitions ? "index,partition,pci,driver,state,name"
					      : "index,pci,driver,state,name",
			  0);
}

int query_run(const struct options *options)
{
	if (overview_is_wanted(options))
		return overview_run(options);
	return print_live(options, ROWS_GPU,
			  options->partitions ? "index,partition," READINGS : "index," READINGS, 0);
}

int watch_run(const struct options *options)
{
	return print_live(options, ROWS_GPU,
			  options->partitions ? gpu_schema()->partition_fields
					      : gpu_schema()->default_fields,
			  SECOND);
}

int clients_run(const struct options *options)
{
	return print_live(options, ROWS_CLIENT, client_schema()->default_fields, 0);
}
