/* SPDX-License-Identifier: MIT */
#include "commands/commands.h"
#include "sys/message.h"

int top_run(UNUSED const struct options *options)
{
	die(STATUS_USAGE, "'top' is not written yet");
}
