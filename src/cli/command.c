/* SPDX-License-Identifier: MIT */
#include "cli/command.h"

#include "util/message.h"
#include "util/text.h"

const struct command commands[COMMAND_COUNT] = {
	[COMMAND_LIST] = {
		.name = "list",
		.summary = "Name the GPUs",
		.details = "A row for each GPU, with its identity. Wakes none.\n",
		.examples = "gpuq list\n"
			    "gpuq list -d nvidia -o uuid -H\n",
	},
	[COMMAND_QUERY] = {
		.name = "query",
		.summary = "Print one sample (the default)",
		.details = "One sample, a row for each GPU. 'gpuq fields' lists what -o takes.\n",
		.examples = "gpuq query --fields=power,freq --format=csv\n"
			    "gpuq query -d 0 -o '+temp.*,throttle' -f json\n",
	},
	[COMMAND_WATCH] = {
		.name = "watch",
		.summary = "Print a sample at every interval",
		.details = "A sample every second, or every -n, until -c, -t or a signal ends it.\n",
		.examples = "gpuq watch -n 500 -H -o index,power | awk '$2 > 300'\n"
			    "gpuq watch -n 10s --append gpu.csv\n",
	},
	[COMMAND_CLIENTS] = {
		.name = "clients",
		.summary = "Show who is using the GPUs",
		.details = "A row for each process and GPU: once, or as a stream with -n.\n",
		.examples = "gpuq clients -s -mem.used --limit 5\n"
			    "gpuq clients -g user -o user,mem.used,util\n",
	},
	[COMMAND_CHECK] = {
		.name = "check",
		.operands = "EXPR",
		.min_operands = 1,
		.max_operands = 1,
		.summary = "Succeed if a condition holds for every GPU",
		.details = "Prints the GPUs for which EXPR does not hold; status 1 if there are any.\n"
			   "'gpuq help expressions' describes EXPR.\n",
		.examples = "gpuq check --need 8 'temp < 85 and not throttle has thermal' || alert\n"
			    "gpuq check 'state = asleep or power < 30'\n",
	},
	[COMMAND_WAIT] = {
		.name = "wait",
		.operands = "EXPR",
		.min_operands = 1,
		.max_operands = 1,
		.summary = "Wait until a condition holds",
		.details = "Prints the GPUs that hold EXPR once there are enough; status 1 after -t.\n"
			   "'gpuq help expressions' describes EXPR.\n",
		.examples = "gpuq wait 'mem.free > 20GiB and util < 5' --for 30s -t 1h -o uuid -H\n"
			    "gpuq wait -d 0 'temp < 50' >/dev/null && ./benchmark\n",
	},
	[COMMAND_RECORD] = {
		.name = "record",
		.operands = "[FILE] [-- CMD...]",
		.max_operands = 1,
		.summary = "Record samples, or measure a command",
		.details = "Appends a sample to FILE every 100 ms, or every -n. With CMD, runs it and\n"
			   "prints its energy, means and peaks on stderr.\n",
		.examples = "gpuq record --clients -n 1s day.jsonl\n"
			    "gpuq record -- python train.py\n",
	},
	[COMMAND_REPLAY] = {
		.name = "replay",
		.operands = "FILE...",
		.min_operands = 1,
		.max_operands = ANY_NUMBER,
		.summary = "Print a recording or log",
		.details = "Prints recordings or CSV logs as watch would have. A FILE of - is stdin.\n",
		.examples = "gpuq replay day.jsonl --every 1m -f csv\n"
			    "gpuq replay day.jsonl -w 'power > 300'\n",
	},
	[COMMAND_REPORT] = {
		.name = "report",
		.operands = "FILE...",
		.min_operands = 1,
		.max_operands = ANY_NUMBER,
		.summary = "Summarize or chart recordings and logs",
		.details = "Energy, means and peaks for each GPU, or with -g for users or jobs.\n",
		.examples = "gpuq report day.jsonl --chart\n"
			    "gpuq report node*.jsonl -g user -f csv\n",
	},
	[COMMAND_TOP] = {
		.name = "top",
		.operands = "[FILE...]",
		.max_operands = ANY_NUMBER,
		.summary = "Show live charts and clients",
		.details = "Charts and clients on a full screen, live or from a recording. q quits.\n",
		.examples = "gpuq top -d 0 -n 10\n"
			    "gpuq top day.jsonl\n",
	},
	[COMMAND_FIELDS] = {
		.name = "fields",
		.summary = "List the fields",
		.details = "Every field with its unit and meaning. With -d, where that GPU's value comes\n"
			   "from, or why it has none.\n",
		.examples = "gpuq fields -w 'rows = gpu'      # or any, client, summary\n"
			    "gpuq fields -d 0\n",
	},
	[COMMAND_DOCTOR] = {
		.name = "doctor",
		.summary = "Explain what is missing or wrong",
		.details = "What is missing or would stop a profiler, its cause and the remedy.\n"
			   "Status 1 if there is a fault.\n",
		.examples = "gpuq doctor\n"
			    "gpuq doctor -d 1 -f json\n",
	},
	[COMMAND_SNAPSHOT] = {
		.name = "snapshot",
		.operands = "DIR",
		.min_operands = 1,
		.max_operands = 1,
		.summary = "Copy what gpuq reads, for a bug report",
		.details = "Copies the files that gpuq reads into DIR, without serial numbers, host and\n"
			   "user names or command lines.\n",
		.examples = "gpuq snapshot report\n"
			    "gpuq --sysroot report query -o all -f json\n",
	},
	[COMMAND_SMI] = {
		.name = "smi",
		.operands = "[nvidia-smi's options]",
		.summary = "Answer as nvidia-smi would, on any vendor",
		.details = "Takes nvidia-smi's options, which 'gpuq smi --help' lists, and prints as it\n"
			   "does. These two go before the word smi:\n",
		.examples = "gpuq smi --query-gpu=name,power.draw --format=csv\n"
			    "gpuq smi dmon -c 5\n",
	},
	[COMMAND_HELP] = {
		.name = "help",
		.operands = "[COMMAND | options | formats | expressions]",
		.max_operands = 1,
		.summary = "Describe a command, options, formats or expressions",
		.details = "The manual has the rest: man gpuq.\n",
		.examples = "gpuq help watch\n"
			    "gpuq help formats\n",
	},
};

enum command_id command_find(const char *name)
{
	enum command_id id = 0;

	while (id < COMMAND_COUNT && !text_equal(commands[id].name, name))
		id++;
	return id;
}

enum command_id command_require(const char *name)
{
	const enum command_id found = command_find(name);
	struct suggestion suggestion = { .word = name };

	if (found != COMMAND_COUNT)
		return found;
	for (enum command_id id = 0; id < COMMAND_COUNT; id++)
		suggestion_offer(&suggestion, commands[id].name);
	die(STATUS_USAGE, "unknown command '%s'; did you mean '%s'? 'gpuq help' lists them", name,
	    suggestion.best);
}
