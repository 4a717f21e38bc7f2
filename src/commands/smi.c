/* SPDX-License-Identifier: MIT */
#include "commands/commands.h"
#include "sys/message.h"

int smi_run(UNUSED int n_words, UNUSED char **words)
{
	die(STATUS_USAGE, "'smi' is not written yet");
}
