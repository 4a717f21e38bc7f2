/* SPDX-License-Identifier: MIT */
#include "commands/commands.h"
#include "sys/message.h"

int record_run(UNUSED const struct options *options)
{
	die(STATUS_USAGE, "'record' is not written yet");
}
