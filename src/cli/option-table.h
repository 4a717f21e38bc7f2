/* SPDX-License-Identifier: MIT */
/* The table of options, which drives parsing, help and completion. */
#pragma once

#include "cli/options.h"

#define OPTION_LIMIT 64

enum argument_kind {
	ARGUMENT_NONE, /* sets a bool */
	ARGUMENT_TEXT,
	ARGUMENT_FILE,
	ARGUMENT_DIRECTORY,
	ARGUMENT_FORMAT,
	ARGUMENT_EXPRESSION,
	/* These three are lists, and a second use of the option adds to the first. */
	ARGUMENT_FIELDS,
	ARGUMENT_DEVICES,
	ARGUMENT_PIDS,
	ARGUMENT_NUMBER, /* from 0 */
	ARGUMENT_COUNT, /* from 1 */
	ARGUMENT_INTERVAL, /* bare, in milliseconds */
	ARGUMENT_DURATION, /* bare, in seconds */
	ARGUMENT_PERIOD, /* with a unit, from 1 ms to 24 h */
	ARGUMENT_SPAN, /* with a unit, of any length */
};

struct option_spec {
	const char *name;
	const char *placeholder;
	enum argument_kind argument;
	uint16_t member; /* the offset of what the option sets in struct options */
	char letter; /* 0 if it has none */
	uint64_t commands; /* a bit for each command that takes the option */
	const char *help;
};

/* In the order in which help gives them room. */
extern const struct option_spec option_specs[];
extern const size_t n_option_specs;

static inline bool option_suits(const struct option_spec *option, enum command_id command)
{
	return option->commands & (UINT64_C(1) << command);
}

/* What OPTION does in COMMAND, with examples that COMMAND takes. */
const char *option_help(const struct option_spec *option, enum command_id command);

/* By its name, given with LENGTH, or by its letter; NULL if there is none. */
const struct option_spec *option_find(const char *name, size_t length);
const struct option_spec *option_find_letter(char letter);
/* Checks TEXT, and stores it in OPTIONS. Dies on bad usage, with NAME for where TEXT came from. */
void option_apply(const struct option_spec *option, const char *name, const char *text,
		  struct options *options);
