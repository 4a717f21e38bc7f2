/* SPDX-License-Identifier: MIT */
#include "cli/source.h"
#include "commands/commands.h"
#include "util/clock.h"

int watch_run(const struct options *options)
{
	return live_print(options, gpu_schema(),
			  options->partitions ? WATCH_PARTITION_FIELDS : WATCH_FIELDS, SECOND);
}
