/* SPDX-License-Identifier: MIT */
#include "commands/commands.h"
#include "sys/message.h"

int clients_run(UNUSED const struct options *options)
{
	die(STATUS_USAGE, "'clients' is not written yet");
}
