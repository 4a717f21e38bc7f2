/* SPDX-License-Identifier: MIT */
#include "commands/commands.h"
#include "sys/message.h"

int report_run(UNUSED const struct options *options)
{
	die(STATUS_USAGE, "'report' is not written yet");
}
