/* SPDX-License-Identifier: MIT */
/* The table of commands, which drives dispatch, help and completion. */
#pragma once

#include "cli/options.h"

#define ANY_NUMBER UINT8_MAX

struct command {
	const char *name;
	const char *operands; /* as the usage line shows them */
	uint8_t min_operands;
	uint8_t max_operands;
	const char *summary;
	const char *details; /* lines for the command's --help */
	const char *examples;
};

extern const struct command commands[COMMAND_COUNT];

/* The command of that name, or COMMAND_COUNT. */
enum command_id command_find(const char *name);
/* The same, but an unknown name is a usage error. */
enum command_id command_require(const char *name);
