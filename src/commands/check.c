/* SPDX-License-Identifier: MIT */
#include "commands/commands.h"
#include "sys/message.h"

int check_run(UNUSED const struct options *options)
{
	die(STATUS_USAGE, "'check' is not written yet");
}
