/* SPDX-License-Identifier: MIT */
#include "cli/command.h"

#include "util/message.h"
#include "util/text.h"

const struct command commands[COMMAND_COUNT] = {
#define COMMAND(id, run, schema, ...) { __VA_ARGS__ },
#include "cli/commands.def"
#undef COMMAND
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
	static const struct synonyms synonyms[] = {
		{ "list", "ls devices gpus" },
		{ "query", "get info show stat stats status" },
		{ "watch", "dmon loop monitor stream" },
		{ "clients", "apps pmon procs processes ps users who" },
		{ "record", "log measure run" },
		{ "report", "chart graph plot summary" },
		{ "doctor", "diag diagnose" },
		{ "check", "health" },
		{ 0 },
	};
	const enum command_id found = command_find(name);
	struct suggestion suggestion = { .word = synonym_resolve(synonyms, name) };

	if (found != COMMAND_COUNT)
		return found;
	for (enum command_id id = 0; id < COMMAND_COUNT; id++)
		suggestion_offer(&suggestion, commands[id].name);
	die(STATUS_USAGE, "unknown command '%s'%s 'gpuq help' lists them", name,
	    DID_YOU_MEAN(suggestion.best, ";"));
}
