/* SPDX-License-Identifier: MIT */
#include "cli/source.h"
#include "commands/commands.h"

int list_run(const struct options *options)
{
	return live_print(options, gpu_schema(),
			  options->partitions ? "index,partition,pci,driver,state,name"
					      : "index,pci,driver,state,name",
			  0);
}
