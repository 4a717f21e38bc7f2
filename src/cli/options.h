/* SPDX-License-Identifier: MIT */
/*
 * The command line, parsed and checked, in the main process. options.c parses it by the tables in
 * commands.def and option-table.c, which also drive help and completion. A command then turns the
 * options into a source of samples (source.c) and an output (pipeline.c), and passes rows from
 * the first to the second.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

enum command_id {
#define COMMAND(id, ...) COMMAND_##id,
#include "cli/commands.def"
#undef COMMAND
	COMMAND_COUNT,
};

/* What was not given is NULL, false or 0, unless a comment says otherwise. */
struct options {
	enum command_id command;
	bool has_command; /* else it is query by default */
	char **argv; /* the whole command line, as it came */
	char **operands; /* as many as the command takes */
	size_t n_operands;
	char **child; /* ending in NULL: record's words after --, or all of smi's */

	const char *fields;
	const char *format;
	bool no_header;
	bool bytes;
	bool human; /* already in force for terminal_probe() */
	const char *append;
	const char *write;

	const char *where;
	const char *sort;
	const char *group_by;
	int64_t limit; /* -1 */

	const char *device; /* or GPUQ_DEVICE */
	const char *sysroot; /* or GPUQ_SYSROOT; already in force */
	pid_t *pids;
	size_t n_pids;
	bool all;
	bool partitions;
	bool clients;
	bool wake;
	bool let_sleep;
	int64_t window; /* 100 ms */
	int64_t deadline; /* or GPUQ_DEADLINE, or 2 s; already in force for a library's start */

	int64_t interval;
	int64_t count;
	int64_t duration;

	int64_t need; /* 1 */
	int64_t hold; /* --for */

	bool follow;
	const char *label;
	const char *since;
	const char *until;
	int64_t every;
	bool chart;
	const char *svg;
	const char *columns;
	const char *record;

	const char *listen;
	bool try_lock;
	bool help;
	bool version;

	char **joined; /* lists that were given in several parts */
	size_t n_joined;
};

#define DEFAULT_WINDOW (100 * INT64_C(1000))
#define DEFAULT_DEADLINE (2000 * INT64_C(1000))

/* Dies on bad usage. Puts the sysroot in force. */
void options_parse(struct options *options, int argc, char **argv);
/* The defaults and the environment alone, for smi. Puts the sysroot in force. */
void options_from_environment(struct options *options);
void options_free(struct options *options);
