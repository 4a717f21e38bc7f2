/* SPDX-License-Identifier: MIT */
#include "sys/message.h"

int main(void)
{
	die(STATUS_USAGE, "no command is written yet");
}
