/* SPDX-License-Identifier: MIT */
#include "cli/source.h"
#include "commands/commands.h"

int clients_run(const struct options *options)
{
	return live_print(options, client_schema(), CLIENTS_FIELDS, 0);
}
