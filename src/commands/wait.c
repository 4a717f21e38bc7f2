/* SPDX-License-Identifier: MIT */
#include "commands/commands.h"
#include "sys/message.h"

int wait_run(UNUSED const struct options *options)
{
	die(STATUS_USAGE, "'wait' is not written yet");
}
