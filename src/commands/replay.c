/* SPDX-License-Identifier: MIT */
#include "commands/commands.h"
#include "sys/message.h"

int replay_run(UNUSED const struct options *options)
{
	die(STATUS_USAGE, "'replay' is not written yet");
}
