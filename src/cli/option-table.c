/* SPDX-License-Identifier: MIT */
#include "cli/option-table.h"

#include "util/macros.h"
#include "util/text.h"

#define IN(command) (UINT64_C(1) << COMMAND_##command)
#define EVERY_COMMAND UINT64_MAX

#define ONE_SHOTS (IN(LIST) | IN(QUERY) | IN(CHECK))
#define STREAMS (IN(WATCH) | IN(CLIENTS) | IN(RECORD))
#define HISTORIES (IN(REPLAY) | IN(REPORT))
#define GPU_ROWS (ONE_SHOTS | STREAMS | IN(WAIT))
#define LINK_ROWS (IN(LINKS) | IN(TOPO))
#define SAMPLES (GPU_ROWS | LINK_ROWS | IN(TOP) | IN(SERVE) | IN(FIELDS))
#define LIVE (IN(EVENTS) | SAMPLES | IN(DOCTOR) | IN(SNAPSHOT))
#define ROWS (IN(EVENTS) | GPU_ROWS | LINK_ROWS | HISTORIES | IN(FIELDS) | IN(DOCTOR))
#define GROUPS (IN(EVENTS) | IN(LIST) | IN(QUERY) | LINK_ROWS | STREAMS | HISTORIES)

#define OPTION(letter, name, placeholder, argument, member, commands, help)                       \
	{                                                                                         \
		name, placeholder, ARGUMENT_##argument, offsetof(struct options, member), letter, \
			commands, help                                                            \
	}

/* clang-format off */
const struct option_spec option_specs[] = {
	OPTION(0, "need", "N", NUMBER, need, IN(CHECK) | IN(WAIT),
	       "how many GPUs must meet the condition (default 1)"),
	OPTION(0, "for", "T", SPAN, hold, IN(WAIT),
	       "how long a GPU must meet the condition (default 0s)"),
	OPTION(0, "chart", "", NONE, chart, IN(REPORT),
	       "draw charts in the terminal"),
	OPTION(0, "svg", "FILE", FILE, svg, IN(REPORT),
	       "draw charts into an SVG picture"),
	OPTION(0, "columns", "LIST", FIELDS, columns, IN(TOP),
	       "fields to list for each client: +util.encode,job"),
	OPTION(0, "record", "FILE", FILE, record, IN(TOP),
	       "add the samples to a recording while showing them"),
	OPTION(0, "follow", "", NONE, follow, IN(EVENTS),
	       "keep running, and print each new event"),
	OPTION(0, "every", "T", SPAN, every, HISTORIES,
	       "print a row for each period, such as 1m, 1d or 1w"),
	OPTION(0, "label", "TEXT", TEXT, label, IN(RECORD),
	       "name the run, for report -g label"),
	OPTION(0, "listen", "ADDR:PORT", TEXT, listen, IN(SERVE),
	       "where to answer (default 127.0.0.1:9777)"),
	OPTION(0, "since", "TIME", TEXT, since, IN(EVENTS) | HISTORIES | IN(TOP),
	       "skip what is before TIME: 14:30, today, 2h (ago)..."),
	OPTION(0, "until", "TIME", TEXT, until, IN(EVENTS) | HISTORIES | IN(TOP),
	       "skip what is after TIME: 14:30, today, 2h (ago)..."),
	OPTION(0, "clients", "", NONE, clients, HISTORIES | IN(RECORD) | IN(SERVE),
	       "add the processes, or show the recorded ones"),
	OPTION(0, "try-lock", "", NONE, try_lock, IN(DOCTOR),
	       "briefly take AMD's profiler lock, to see if it is free"),
	OPTION('n', "interval", "T", INTERVAL, interval, STREAMS | IN(LINKS) | IN(WAIT) | IN(TOP) | IN(SERVE),
	       "time between samples: 500 (ms), 2s, 1m"),
	OPTION('c', "count", "N", COUNT, count, STREAMS | IN(LINKS),
	       "stop after N samples"),
	OPTION('t', "duration", "T", DURATION, duration, IN(EVENTS) | STREAMS | IN(LINKS) | IN(WAIT),
	       "stop after a time: 30 (s), 5m, 1h"),
	OPTION('o', "fields", "LIST", FIELDS, fields, ROWS | IN(TOP) | IN(SERVE),
	       "fields to show: power,temp or +fan or 'mem.*' or all"),
	OPTION('f', "format", "NAME", FORMAT, format, ROWS,
	       "print as csv, json... or by a template: '{util}%'"),
	OPTION('d', "device", "LIST", DEVICES, device, (LIVE & ~IN(SNAPSHOT)) | HISTORIES | IN(SMI),
	       "choose GPUs: 0, 03:00.0, a UUID, amd, discrete, mine"),
	OPTION('p', "pid", "PID", PIDS, pids, IN(CLIENTS) | IN(TOP),
	       "show only process PID and its descendants"),
	OPTION('w', "where", "EXPR", EXPRESSION, where, ROWS | IN(TOP),
	       "keep only the rows that meet EXPR: 'temp > 80'"),
	OPTION('s', "sort", "LIST", FIELDS, sort, ROWS | IN(TOP),
	       "sort rows by fields; -FIELD puts the largest first"),
	OPTION('g', "group-by", "LIST", FIELDS, group_by, GROUPS | IN(SERVE),
	       "sum the rows that agree in the listed fields"),
	OPTION('H', "no-header", "", NONE, no_header, ROWS,
	       "print no header"),
	OPTION(0, "human", "", NONE, human, ROWS,
	       "use the terminal's layout in a pipe or file too"),
	OPTION('b', "bytes", "", NONE, bytes, ROWS,
	       "print memory in exact bytes"),
	OPTION('a', "all", "", NONE, all, LIVE,
	       "include display-only adapters and idle processes"),
	OPTION(0, "append", "FILE", FILE, append, ROWS,
	       "add the rows to a log, as from cron"),
	OPTION(0, "write", "FILE", FILE, write, ROWS,
	       "replace FILE atomically with every sample"),
	OPTION(0, "limit", "N", NUMBER, limit, ROWS,
	       "print at most N rows of each sample"),
	OPTION(0, "partitions", "", NONE, partitions, GPU_ROWS | HISTORIES | IN(SERVE),
	       "add a row for each MIG instance or partition"),
	OPTION(0, "wake", "", NONE, wake, LIVE,
	       "wake a sleeping GPU in order to read it"),
	OPTION(0, "let-sleep", "", NONE, let_sleep, SAMPLES,
	       "leave an idle GPU unread, so that it can suspend"),
	OPTION(0, "window", "T", PERIOD, window, SAMPLES,
	       "time over which to measure first rates (default 100ms)"),
	OPTION(0, "deadline", "T", PERIOD, deadline, LIVE | HISTORIES,
	       "how long to wait for a GPU or a lock (default 2s)"),
	OPTION(0, "sysroot", "DIR", DIRECTORY, sysroot, EVERY_COMMAND,
	       "read sys, proc, dev and etc under DIR"),
	OPTION('h', "help", "", NONE, help, EVERY_COMMAND,
	       "describe the command"),
	OPTION('V', "version", "", NONE, version, EVERY_COMMAND,
	       "print the version"),
};

/* For the commands to which an option's general help, or the example in it, does not apply. */
static const struct {
	const char *name;
	uint64_t commands;
	const char *help;
} special_helps[] = {
	{ "need", IN(CHECK), "also fail if there are fewer than N GPUs (default 1)" },
	{ "clients", IN(RECORD), "record the processes too" },
	{ "clients", IN(SERVE), "export the processes too" },
	{ "clients", IN(REPLAY), "print the recorded processes instead of the GPUs" },
	{ "clients", IN(REPORT), "sum up the recorded processes instead of the GPUs" },
	{ "duration", IN(WAIT), "give up after a time: 30 (s), 5m, 1h" },
	{ "fields", IN(CLIENTS), "fields to show: pid,util or +job or 'mem.*' or all" },
	{ "fields", IN(LINKS), "fields to show: index,link or 'link.*' or all" },
	{ "fields", IN(TOPO), "fields to show: index,peer,path or +pci or all" },
	{ "fields", IN(EVENTS), "fields to show: time,kind or +action or all" },
	{ "fields", IN(REPORT), "fields to show: energy,temp.peak or +fan.mean or all" },
	{ "fields", IN(TOP), "fields to draw: power,temp or +fan" },
	{ "fields", IN(FIELDS), "columns to show: field,unit or +type or all" },
	{ "fields", IN(DOCTOR), "columns to show: check,result or +pci or all" },
	{ "format", ROWS & ~(ONE_SHOTS | STREAMS | IN(WAIT) | IN(REPLAY)),
	  "print as csv, json... or by a template: '{host}'" },
	{ "where", IN(CLIENTS) | IN(TOP), "list only the clients that meet EXPR: 'util > 5'" },
	{ "where", IN(LINKS), "keep only the rows that meet EXPR: 'link.errors > 0'" },
	{ "where", IN(TOPO), "keep only the rows that meet EXPR: 'p2p = 1'" },
	{ "where", IN(EVENTS), "keep only the events that meet EXPR: 'kind = xid'" },
	{ "where", IN(REPORT) | IN(RECORD), "keep the summary rows that meet EXPR: 'energy > 1kJ'" },
	{ "where", IN(FIELDS), "keep only the rows that meet EXPR: 'field ~ temp'" },
	{ "where", IN(DOCTOR), "keep only the rows that meet EXPR: 'result != ok'" },
	{ "sort", IN(TOP), "sort the clients by a field; -FIELD: largest first" },
};
/* clang-format on */

const size_t n_option_specs = ARRAY_SIZE(option_specs);

_Static_assert(ARRAY_SIZE(option_specs) <= OPTION_LIMIT, "the parser has a bit for each option");
_Static_assert(COMMAND_COUNT <= 64, "an option has a bit for each command");

const char *option_help(const struct option_spec *option, enum command_id command)
{
	for (size_t i = 0; i < ARRAY_SIZE(special_helps); i++)
		if (text_equal(special_helps[i].name, option->name) &&
		    special_helps[i].commands & (UINT64_C(1) << command))
			return special_helps[i].help;
	return option->help;
}

const struct option_spec *option_find(const char *name, size_t length)
{
	for (size_t i = 0; i < n_option_specs; i++)
		if (strlen(option_specs[i].name) == length &&
		    memcmp(option_specs[i].name, name, length) == 0)
			return &option_specs[i];
	return NULL;
}

const struct option_spec *option_find_letter(char letter)
{
	for (size_t i = 0; i < n_option_specs && letter; i++)
		if (option_specs[i].letter == letter)
			return &option_specs[i];
	return NULL;
}
