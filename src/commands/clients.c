/* SPDX-License-Identifier: MIT */
#include "commands/commands.h"
#include "commands/live.h"

int clients_run(const struct options *options)
{
	return live_print(options, client_schema(), CLIENTS_FIELDS, 0);
}
