/* SPDX-License-Identifier: MIT */
#include "cli/options.h"

#include <errno.h>
#include <getopt.h>
#include <inttypes.h>

#include "cli/command.h"
#include "cli/files.h"
#include "cli/option-table.h"
#include "format/format.h"
#include "linux/sysroot.h"
#include "util/alloc.h"
#include "util/clock.h"
#include "util/deadline.h"
#include "util/message.h"
#include "util/parse.h"
#include "util/terminal.h"
#include "util/text.h"

/* Far beyond any use, and far from overflowing a sum of times. */
#define LONGEST_SPAN (36500 * DAY)

static int64_t whole_number(const char *name, const char *text, int64_t least, int64_t most)
{
	int64_t number;
	const int error = parse_int(text, &number);

	if (error == -ERANGE || (!error && number > most))
		die(STATUS_USAGE, "%s: '%s' is too large", name, text);
	if (error || number < least)
		die(STATUS_USAGE, "%s takes a whole number from %" PRId64 ", not '%s'", name, least,
		    text);
	return number;
}

static int64_t time_span(const char *name, const char *text, int64_t bare_unit)
{
	int64_t span;
	const int error = parse_duration(text, bare_unit, &span);

	if (error == -ERANGE || (!error && span > LONGEST_SPAN))
		return INT64_MAX;
	if (!error)
		return span;
	if (parse_duration(text, SECOND, &span) != -EINVAL)
		die(STATUS_USAGE, "%s: '%s' needs a unit: %ss or %sms?", name, text, text, text);
	die(STATUS_USAGE,
	    "%s: '%s' is not a time; give a number with ms, s, m, h, d or w, as in 0.5s", name,
	    text);
}

static int64_t time_argument(const struct option_spec *option, const char *name, const char *text)
{
	const enum argument_kind kind = option->argument;
	const int64_t span = time_span(name, text,
				       kind == ARGUMENT_INTERVAL   ? MILLISECOND
				       : kind == ARGUMENT_DURATION ? SECOND
								   : 0);

	/* "watch -n 1" means a second everywhere else. */
	if (kind == ARGUMENT_INTERVAL && span && span < 10 * MILLISECOND && !strpbrk(text, "smhd"))
		die(STATUS_USAGE, "--interval %s: do you mean `%ss` or `%sms`?", text, text, text);
	if ((kind == ARGUMENT_INTERVAL || kind == ARGUMENT_PERIOD) &&
	    (span < MILLISECOND || span > DAY))
		die(STATUS_USAGE, "%s: '%s' is outside the limits of 1 ms and 24 h", name, text);
	if (span == INT64_MAX)
		die(STATUS_USAGE, "%s: '%s' is over the limit of 100 years", name, text);
	/* Only --for can do without any time at all. */
	if (span < MILLISECOND && option->member != offsetof(struct options, hold))
		die(STATUS_USAGE, "%s: '%s' is under the limit of 1 ms", name, text);
	return span;
}

static void add_pids(const char *name, const char *text, struct options *options)
{
	/* As in the output of pidof, pgrep and ps. */
	static const char blanks[] = " \t\n";
	AUTO(freep) char *copy = xstrdup(text);
	char *rest = copy;

	for (char *item; (item = strsep(&rest, ","));) {
		char *after;
		/* An item without a word is refused, so an unset variable does not choose all. */
		const char *word = strtok_r(item, blanks, &after) ?: "";

		for (; word; word = strtok_r(NULL, blanks, &after)) {
			const pid_t pid = whole_number(name, word, 1, INT32_MAX);

			options->pids =
				xreallocarray(options->pids, options->n_pids + 1, sizeof(pid));
			options->pids[options->n_pids++] = pid;
		}
	}
}

static const char *extend_list(const char *list, const char *more, struct options *options)
{
	if (!list)
		return more;
	options->joined = xreallocarray(options->joined, options->n_joined + 1, sizeof(char *));
	options->joined[options->n_joined] = xasprintf("%s,%s", list, more);
	return options->joined[options->n_joined++];
}

void option_apply(const struct option_spec *option, const char *name, const char *text,
		  struct options *options)
{
	void *member = (char *)options + option->member;
	const char **word = member;

	if (option->argument != ARGUMENT_NONE && !text[0])
		die(STATUS_USAGE, "%s was given an empty %s", name, option->placeholder);

	switch (option->argument) {
	case ARGUMENT_NONE:
		*(bool *)member = true;
		break;
	case ARGUMENT_EXPRESSION:
		if (*word)
			die(STATUS_USAGE,
			    "%s was given twice; join the conditions with 'and' or 'or'", name);
		*word = text;
		break;
	case ARGUMENT_TEXT:
	case ARGUMENT_FILE:
	case ARGUMENT_DIRECTORY:
	case ARGUMENT_FORMAT:
		*word = text;
		break;
	case ARGUMENT_FIELDS:
	case ARGUMENT_DEVICES:
		*word = extend_list(*word, text, options);
		break;
	case ARGUMENT_PIDS:
		add_pids(name, text, options);
		break;
	case ARGUMENT_NUMBER:
	case ARGUMENT_COUNT:
		*(int64_t *)member =
			whole_number(name, text, option->argument == ARGUMENT_COUNT, INT64_MAX);
		break;
	case ARGUMENT_INTERVAL:
	case ARGUMENT_DURATION:
	case ARGUMENT_PERIOD:
	case ARGUMENT_SPAN:
		*(int64_t *)member = time_argument(option, name, text);
		break;
	}
}

/* What getopt_long() returns for an operand, and for the first long option. */
enum { OPERAND = 1, FIRST_LONG = 256 };

struct getopt_tables {
	char letters[2 * OPTION_LIMIT + 3];
	struct option names[OPTION_LIMIT + 1];
};

static void make_getopt_tables(struct getopt_tables *tables)
{
	/* Operands come back in their places, and a missing argument as a colon. */
	char *letter = stpcpy(tables->letters, "-:");

	for (size_t i = 0; i < n_option_specs; i++) {
		const struct option_spec *option = &option_specs[i];
		const bool has_argument = option->argument != ARGUMENT_NONE;

		tables->names[i] =
			(struct option){ option->name, has_argument, NULL, FIRST_LONG + i };
		if (option->letter)
			*letter++ = option->letter;
		if (option->letter && has_argument)
			*letter++ = ':';
	}
}

_Noreturn static void refuse_word(const char *word, char letter)
{
	static const struct synonyms synonyms[] = {
		{ "fields", "columns output select" },
		{ "format", "template" },
		{ "device", "gpu gpus id index" },
		{ "interval", "delay loop loop-ms refresh" },
		{ "duration", "timeout" },
		{ "where", "filter" },
		{ "no-header", "noheadings" },
		{ "human", "pretty" },
		{ 0 },
	};
	const char *start = word + strspn(word, "-");
	const char *name = PATHF("%.*s", (int)strcspn(start, "="), start);
	struct suggestion suggestion = { .word = synonym_resolve(synonyms, name) };

	if (text_after(name, "query-"))
		die(STATUS_USAGE, "unknown option '--%s'; did you mean 'gpuq smi %s'?", name, word);
	if (format_find(name))
		die(STATUS_USAGE, "unknown option '%s'; did you mean '-f %s'?", word, name);
	if (command_find(name) != COMMAND_COUNT && !option_find(name, strlen(name)))
		die(STATUS_USAGE, "unknown option '%s'; did you mean 'gpuq %s'?", word, name);
	for (size_t i = 0; i < n_option_specs; i++)
		suggestion_offer(&suggestion, option_specs[i].name);
	if (!text_after(word, "--") && strlen(name) < 3)
		die(STATUS_USAGE, "unknown option '-%c'; 'gpuq help options' lists them", letter);
	if (option_find(name, strlen(name)) && text_after(word, "--"))
		die(STATUS_USAGE, "--%s takes no value", name);
	if (!suggestion.best)
		die(STATUS_USAGE, "unknown option '%.*s'; 'gpuq help options' lists them",
		    (int)strcspn(word, "="), word);
	die(STATUS_USAGE, "unknown option '%.*s'; did you mean '--%s'?", (int)strcspn(word, "="),
	    word, suggestion.best);
}

/* The option that getopt_long() found in WORD. */
static const struct option_spec *identify(int code, const char *word)
{
	const int found = code == ':' ? optopt : code;

	if (code == '?')
		refuse_word(word, optopt);

	const struct option_spec *option =
		found >= FIRST_LONG ? &option_specs[found - FIRST_LONG] : option_find_letter(found);
	/* An abbreviation would stop working when a later release adds an option. */
	if (found >= FIRST_LONG && option != option_find(word + 2, strcspn(word + 2, "=")))
		refuse_word(word, 0);
	if (code == ':')
		die(STATUS_USAGE, "%s needs a value: --%s %s", word, option->name,
		    option->placeholder);
	return option;
}

static void add_operand(struct options *options, char *word)
{
	if (options->has_command) {
		options->operands[options->n_operands++] = word;
		return;
	}
	options->command = command_require(word);
	options->has_command = true;
}

/* Returns a bit for each option that was given. */
static uint64_t read_words(struct options *options, int argc, char **argv)
{
	struct getopt_tables tables = { 0 };
	uint64_t given = 0;

	make_getopt_tables(&tables);
	opterr = 0;
	/* What follows "smi" is in nvidia-smi's language. */
	while (options->command != COMMAND_SMI) {
		const char *word = argv[MIN(optind, argc)];
		const int code = getopt_long(argc, argv, tables.letters, tables.names, NULL);

		if (code == OPERAND) {
			add_operand(options, optarg);
		} else if (code >= 0) {
			const struct option_spec *option = identify(code, word);
			char name[32] = "--";

			text_copy(name + 2, sizeof(name) - 2, option->name);
			option_apply(option, name, optarg, options);
			given |= UINT64_C(1) << (option - option_specs);
		} else {
			if (word && options->command == COMMAND_RECORD)
				options->child = argv + optind;
			for (int i = optind; i < argc && !options->child; i++)
				add_operand(options, argv[i]);
			return given;
		}
	}
	options->child = argv + optind;
	return given;
}

_Noreturn static void refuse_option(const struct option_spec *option, enum command_id command)
{
	struct buffer takers = { 0 };

	for (enum command_id id = 0; id < COMMAND_COUNT; id++)
		if (option_suits(option, id))
			buffer_printf(&takers, "%s%s", takers.length ? ", " : "",
				      commands[id].name);
	message("'%s' does not take --%s, which is for: %s", commands[command].name, option->name,
		takers.data);
	buffer_free(&takers);
	die_quietly(STATUS_USAGE);
}

static void check_usage(const struct options *options, uint64_t given)
{
	const struct command *command = &commands[options->command];

	for (size_t i = 0; i < n_option_specs; i++)
		if ((given >> i & 1) && !option_suits(&option_specs[i], options->command))
			refuse_option(&option_specs[i], options->command);
	if (options->wake && options->let_sleep)
		die(STATUS_USAGE, "--wake and --let-sleep contradict each other");
	if (options->human && options->append)
		die(STATUS_USAGE,
		    "--human cannot be used with --append: a log is read by programs");
	if (options->human && options->format && format_find(options->format) != &table_format)
		die(STATUS_USAGE, "--human lays out a table, so it cannot be used with -f '%s'",
		    options->format);
	if (options->command == COMMAND_WAIT && !options->need)
		die(STATUS_USAGE, "'wait' must --need at least 1 GPU, not '0'");
	if (options->child && !options->child[0] && options->command == COMMAND_RECORD)
		die(STATUS_USAGE, "a command must follow '--'");

	if (options->n_operands < command->min_operands)
		die(STATUS_USAGE, "something is missing: gpuq %s %s", command->name,
		    command->operands);
	if (command->max_operands == ANY_NUMBER || options->n_operands <= command->max_operands)
		return;
	if (!command->operands)
		die(STATUS_USAGE, "unexpected '%s': '%s' takes only options, such as -o and -d",
		    options->operands[0], command->name);
	die(STATUS_USAGE, "unexpected '%s': the usage is gpuq %s %s%s",
	    options->operands[command->max_operands], command->name, command->operands,
	    text_equal(command->operands, "EXPR") ? ", with EXPR in quotes" : "");
}

static const char *from_environment(const char *name)
{
	const char *value = getenv(name);

	return value && *value ? value : NULL;
}

static void choose_deadline(struct options *options)
{
	const struct option_spec *option = option_find("deadline", strlen("deadline"));
	const char *text = from_environment("GPUQ_DEADLINE");

	if (text && !options->deadline)
		option_apply(option, "GPUQ_DEADLINE", text, options);
	if (options->deadline)
		deadline_set(options->deadline);
	else
		options->deadline = DEFAULT_DEADLINE;
}

static void apply_environment(struct options *options)
{
	choose_deadline(options);
	/* `fields` would change its meaning under a -d that nobody typed. */
	if (!options->device && options->command != COMMAND_FIELDS &&
	    option_suits(option_find_letter('d'), options->command))
		options->device = from_environment("GPUQ_DEVICE");
	options->sysroot = options->sysroot ?: from_environment("GPUQ_SYSROOT");

	const int error = options->sysroot ? sysroot_set(options->sysroot) : 0;
	if (error)
		die(STATUS_IO, "cannot use '%s' as the sysroot: %s", options->sysroot,
		    strerror(-error));
}

static struct options defaults(enum command_id command)
{
	return (struct options){
		.command = command,
		.limit = -1,
		.window = DEFAULT_WINDOW,
		.need = 1,
	};
}

static bool wraps_a_command(char **argv)
{
	bool records = false;

	for (; *argv && !text_equal(*argv, "--"); argv++)
		records |= text_equal(*argv, commands[COMMAND_RECORD].name);
	return records && *argv && argv[1];
}

void options_parse(struct options *options, int argc, char **argv)
{
	/* As with env, our own failure must not be taken for that command's. */
	if (wraps_a_command(argv))
		die_always_with(125);
	*options = defaults(COMMAND_QUERY);
	options->argv = argv;
	options->operands = xcalloc(argc + 1, sizeof(*options->operands));

	const uint64_t given = read_words(options, argc, argv);
	if (options->help || options->version)
		return;
	check_usage(options, given);
	files_check(options);
	if (options->human)
		terminal_assume();
	if (options->command == COMMAND_SMI) {
		/* smi reads the environment, since it can also be started as nvidia-smi. */
		if (options->sysroot)
			setenv("GPUQ_SYSROOT", options->sysroot, true);
		if (options->device)
			setenv("GPUQ_DEVICE", options->device, true);
	} else if (options->command != COMMAND_HELP) {
		apply_environment(options);
	}
}

void options_from_environment(struct options *options)
{
	*options = defaults(COMMAND_SMI);
	apply_environment(options);
}

void options_free(struct options *options)
{
	for (size_t i = 0; i < options->n_joined; i++)
		free(options->joined[i]);
	free(options->joined);
	free(options->operands);
	free(options->pids);
}
