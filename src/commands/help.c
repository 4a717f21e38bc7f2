/* SPDX-License-Identifier: MIT */
#include <errno.h>

#include "cli/command.h"
#include "cli/option-table.h"
#include "commands/commands.h"
#include "format/format.h"
#include "util/message.h"
#include "util/text.h"

#define SCREEN_LINES 24
#define SCREEN_COLUMNS 80
#define OPTION_COLUMN 25

static void add_examples(struct buffer *out, const char *examples)
{
	buffer_add_text(out, "\nExamples:\n");
	for (const char *end; (end = strchr(examples, '\n')); examples = end + 1)
		buffer_printf(out, "  %.*s\n", (int)(end - examples), examples);
}

static void add_option(struct buffer *out, const struct option_spec *option, const char *help)
{
	const size_t start = out->length;

	if (option->letter)
		buffer_printf(out, "  -%c, ", option->letter);
	else
		buffer_repeat(out, ' ', strlen("  -x, "));
	buffer_printf(out, "--%s %s", option->name, option->placeholder);
	buffer_repeat(out, ' ', OPTION_COLUMN - (out->length - start));
	buffer_printf(out, "%s\n", help);
}

/* Describes the command's first N_DESCRIBED options, and only names the others. */
static void add_options(struct buffer *out, enum command_id command, size_t n_described)
{
	static const char lead[] = "Also (see 'gpuq help options'):";
	size_t n_seen = 0, column = 0;

	for (const struct option_spec *option = option_specs;
	     option < option_specs + n_option_specs; option++) {
		if (!option_suits(option, command) || option->letter == 'h' ||
		    option->letter == 'V')
			continue;
		if (n_seen++ < n_described) {
			add_option(out, option, option_help(option, command));
			continue;
		}

		const size_t width = strlen(" --") + strlen(option->name);
		if (!column) {
			buffer_add_text(out, lead);
			column = strlen(lead);
		} else if (column + width >= SCREEN_COLUMNS) {
			buffer_add_text(out, "\n ");
			column = 1;
		}
		buffer_printf(out, " --%s", option->name);
		column += width;
	}
	if (column)
		buffer_add_char(out, '\n');
}

static void describe_command(struct buffer *out, enum command_id id)
{
	const struct command *command = &commands[id];
	size_t n_described = n_option_specs;

	do {
		buffer_truncate(out, 0);
		buffer_printf(out, "Usage: gpuq %s%s%s%s\n%s\n", command->name,
			      id == COMMAND_SMI ? "" : " [options]", command->operands ? " " : "",
			      command->operands ?: "", command->details);
		add_options(out, id, n_described--);
		add_examples(out, command->examples);
	} while (text_count_lines(out->data) > SCREEN_LINES);
}

static void describe_program(struct buffer *out)
{
	buffer_add_text(
		out,
		"Usage: gpuq [COMMAND] [options]\n"
		"Tells what the GPUs are doing and who uses them. Bare gpuq gives an overview.\n");
	for (enum command_id id = 0; id < COMMAND_COUNT; id++)
		buffer_printf(out, "  %-10s%s\n", commands[id].name, commands[id].summary);
	add_examples(out, "gpuq query --fields=power,freq --format=csv\n");
}

static void describe_expressions(struct buffer *out)
{
	buffer_add_text(out, "An expression is what --where, check and wait take.\n\n"
			     "  FIELD = VALUE      also != < <= > >=; a number may have a unit\n"
			     "  FIELD < FIELD      two numeric fields of one unit\n"
			     "  FIELD ~ REGEX      an extended regular expression; also !~\n"
			     "  FIELD has WORD     a member of a set, such as throttle or kind\n"
			     "  FIELD is missing   also is not missing\n"
			     "  not, and, or, ( )  not binds tightest, and or loosest\n\n"
			     "A comparison with a missing value is neither true nor false:\n"
			     "the row does not match, and check fails.\n");
	add_examples(out, "gpuq query -w 'mem.free > 20GiB and not throttle has thermal'\n"
			  "gpuq clients -w 'command ~ python and kind has C'\n"
			  "gpuq check 'fan is missing or temp < temp.limit'\n");
}

static void describe_templates(struct buffer *out)
{
	buffer_add_text(out,
			"\nA format that holds a { is a template, which is printed once a row.\n\n"
			"  {FIELD}         the field's value, or - if it is missing\n"
			"  {FIELD:-TEXT}   the field's value, or TEXT if it is missing\n"
			"  {FIELD|round}   the field's value as a whole number\n"
			"  {FIELD|json}    the field's value as JSON, or null if it is missing\n"
			"  {{ and }}       a brace\n");
	add_examples(out, "gpuq -f 'GPU {index}: {util|round}% {power|round:-?} W'\n"
			  "gpuq watch -f '{{\"text\":\"{util}%\",\"tooltip\":{name|json}}}'\n");
}

static void describe_topic(struct buffer *out, const char *topic)
{
	struct suggestion suggestion = { .word = topic };

	if (text_equal(topic, "options")) {
		for (size_t i = 0; i < n_option_specs; i++)
			add_option(out, &option_specs[i], option_specs[i].help);
		return;
	}
	if (text_equal(topic, "formats") || text_equal(topic, "templates")) {
		for (size_t i = 0; i < format_count(); i++)
			buffer_printf(out, "  %-12s%s\n", format_name(i), format_help(i));
		describe_templates(out);
		return;
	}
	if (text_equal(topic, "expressions")) {
		describe_expressions(out);
		return;
	}
	if (command_find(topic) != COMMAND_COUNT) {
		describe_command(out, command_find(topic));
		return;
	}
	for (enum command_id id = 0; id < COMMAND_COUNT; id++)
		if (schema_find(command_schema(id), topic) >= 0)
			die(STATUS_USAGE, "%s is a field; try: gpuq fields -w 'field = %s'", topic,
			    topic);
	for (enum command_id id = 0; id < COMMAND_COUNT; id++)
		suggestion_offer(&suggestion, commands[id].name);
	suggestion_offer(&suggestion, "options");
	suggestion_offer(&suggestion, "formats");
	suggestion_offer(&suggestion, "templates");
	suggestion_offer(&suggestion, "expressions");
	die(STATUS_USAGE, "there is no help on '%s'%s", topic,
	    DID_YOU_MEAN(suggestion.best, "; 'gpuq help help' lists the topics"));
}

int help_run(const struct options *options)
{
	AUTO(buffer_free) struct buffer out = { 0 };

	if (options->version)
		buffer_add_text(&out, PACKAGE_STRING "\n");
	else if (options->help && options->has_command)
		describe_command(&out, options->command);
	else if (options->n_operands)
		describe_topic(&out, options->operands[0]);
	else
		describe_program(&out);

	const int error = write_all(STDOUT_FILENO, out.data, out.length);
	if (error && error != -EPIPE)
		die(STATUS_IO, "cannot write the help: %s", strerror(-error));
	return STATUS_OK;
}
