/* SPDX-License-Identifier: MIT */
#include "commands/commands.h"
#include "sys/message.h"

int snapshot_run(UNUSED const struct options *options)
{
	die(STATUS_USAGE, "'snapshot' is not written yet");
}
