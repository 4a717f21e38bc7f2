/* SPDX-License-Identifier: MIT */
/*
 * The commands, a file each, which run in the main process. main.c parses the options and calls the
 * function that cli/commands.def names. Each takes the parsed options and returns the exit status.
 */
#pragma once

#include "cli/options.h"
#include "model/schema.h"

#define COMMAND(id, run, ...) int run(const struct options *options);
#include "cli/commands.def"
#undef COMMAND

/* These have options of their own, and take the words after the command's name. */
int smi_run(int n_words, char **words);
int complete_run(int n_words, char **words);

/* The rows that a command prints. */
const struct schema *command_schema(enum command_id command);
const struct schema *link_schema(void);
const struct schema *topo_schema(void);
