/* SPDX-License-Identifier: MIT */
#include "commands/commands.h"
#include "sys/message.h"

int doctor_run(UNUSED const struct options *options)
{
	die(STATUS_USAGE, "'doctor' is not written yet");
}
