/* SPDX-License-Identifier: MIT */
#include "cli/source.h"
#include "commands/commands.h"

#define READINGS "util,mem.used,mem.total,power,temp,freq,name"

int query_run(const struct options *options)
{
	return live_print(options, gpu_schema(),
			  options->partitions ? "index,partition," READINGS : "index," READINGS, 0);
}
