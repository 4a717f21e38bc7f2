/* SPDX-License-Identifier: MIT */
#include "cli/source.h"
#include "commands/commands.h"
#include "util/clock.h"

int list_run(const struct options *options)
{
	return live_print(options, gpu_schema(),
			  options->partitions ? "index,partition,pci,driver,state,name"
					      : "index,pci,driver,state,name",
			  0);
}

#define READINGS "util,mem.used,mem.total,power,temp,freq,name"

int query_run(const struct options *options)
{
	return live_print(options, gpu_schema(),
			  options->partitions ? "index,partition," READINGS : "index," READINGS, 0);
}

int watch_run(const struct options *options)
{
	return live_print(options, gpu_schema(),
			  options->partitions ? WATCH_PARTITION_FIELDS : WATCH_FIELDS, SECOND);
}

int clients_run(const struct options *options)
{
	return live_print(options, client_schema(), CLIENTS_FIELDS, 0);
}
