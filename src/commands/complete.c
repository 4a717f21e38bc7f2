/* SPDX-License-Identifier: MIT */
/*
 * `gpuq __complete WORD...` serves the shells. The words are those after "gpuq", up to and
 * including the one being typed. It prints a line for each way to finish that whole word, with
 * a tab and a description; or just :files or :directories; or ":command N" if the last N words are
 * a command line of their own, which the shell knows best how to finish.
 */
#include "chart/chart.h"
#include "cli/command.h"
#include "cli/option-table.h"
#include "commands/commands.h"
#include "format/format.h"
#include "linux/sysroot.h"
#include "live/gpu-list.h"
#include "model/schema.h"
#include "stats/summary.h"
#include "util/text.h"

struct completion {
	enum command_id command;
	bool has_command;
	bool clients;
	bool chart;
	bool svg;
	const char *sysroot;

	const char *word;
	size_t kept; /* the length of its start that is finished: "--fields=power," */
};

static void offer(const struct completion *completion, const char *candidate, const char *help)
{
	if (text_after(candidate, completion->word + completion->kept))
		printf("%.*s%s\t%s\n", (int)completion->kept, completion->word, candidate, help);
}

static void offer_commands(const struct completion *completion)
{
	for (enum command_id id = 0; id < COMMAND_COUNT; id++)
		offer(completion, commands[id].name, commands[id].summary);
}

static bool takes(const struct completion *completion, const struct option_spec *option)
{
	/* Charts take the place of the summary's rows. */
	static const char for_rows[] =
		"format where sort limit append write clients no-header bytes";

	if (completion->chart && text_has_word(for_rows, " ", option->name))
		return false;
	return !completion->has_command || option_suits(option, completion->command);
}

static void offer_options(const struct completion *completion)
{
	for (size_t i = 0; i < n_option_specs; i++)
		if (takes(completion, &option_specs[i]))
			offer(completion, PATHF("--%s", option_specs[i].name),
			      option_help(&option_specs[i], completion->command));
}

/* LETTER is that of the option whose fields are being typed, or 0 in an expression. */
static bool names_charts(const struct completion *completion, char letter)
{
	return letter == 'o' &&
	       (completion->command == COMMAND_TOP || completion->chart || completion->svg);
}

static const struct schema *schema_of(const struct completion *completion, char letter)
{
	if (names_charts(completion, letter))
		return gpu_schema();
	if (completion->command == COMMAND_TOP)
		return client_schema();
	/* record selects only among the rows of a command's summary. */
	if (completion->command == COMMAND_RECORD && letter != 'o')
		return summary_schema();
	if (completion->command == COMMAND_REPLAY && completion->clients)
		return recorded_schema(ROWS_CLIENT);
	return command_schema(completion->command);
}

static bool suits(const struct completion *completion, char letter, const struct schema *schema,
		  size_t id)
{
	const struct field *field = &schema->fields[id];

	if (field->flags & INTERNAL)
		return false;
	if (names_charts(completion, letter))
		return chart_can_draw(field);
	/* top sorts by one field. */
	if (completion->command == COMMAND_TOP && letter == 's')
		return !strchr(completion->word, ',');
	return letter != 'g' || schema != summary_schema() || summary_can_group_by(id);
}

static void offer_fields(const struct completion *completion, char letter)
{
	const struct schema *schema = schema_of(completion, letter);

	for (size_t id = 0; id < schema->n_fields; id++)
		if (suits(completion, letter, schema, id))
			offer(completion, schema->fields[id].name, schema->fields[id].help);
}

/* From discovery alone, since pressing Tab must not wake a GPU. */
static void offer_devices(const struct completion *completion)
{
	AUTO(gpu_list_free) struct gpu_list gpu_list = { 0 };
	char address[PCI_ADDRESS_SIZE];

	if (completion->sysroot && completion->sysroot[0] && sysroot_set(completion->sysroot) < 0)
		return;
	gpu_list_discover(&gpu_list);
	for (size_t i = 0; i < gpu_list.n_entries && !gpu_list.entries[i].gpu.display_only; i++) {
		const struct gpu *gpu = &gpu_list.entries[i].gpu;

		offer(completion, PATHF("%zu", i), gpu->driver);
		if (gpu->on_pci)
			offer(completion, pci_address_format(address, &gpu->address), gpu->driver);
		if (gpu->card >= 0)
			offer(completion, PATHF("card%d", gpu->card), gpu->driver);
		if (gpu->render >= 0)
			offer(completion, PATHF("renderD%d", gpu->render), gpu->driver);
		if (gpu->vendor[0])
			offer(completion, gpu->vendor, "vendor");
		if (gpu->driver[0] && !text_equal(gpu->driver, gpu->vendor))
			offer(completion, gpu->driver, "driver");
	}
	offer(completion, "mine", "those that this process may use");
	FIELD_WORDS_FOREACH(word, &gpu_schema()->fields[GPU_TYPE])
		offer(completion, word, "type");
}

static void keep_finished_items(struct completion *completion)
{
	const char *item = completion->word + completion->kept;

	item = strrchr(item, ',') ? strrchr(item, ',') + 1 : item;
	completion->kept = item - completion->word + (*item == '+' || *item == '-');
}

static void offer_argument(struct completion *completion, const struct option_spec *option)
{
	if (!takes(completion, option))
		return;
	switch (option->argument) {
	case ARGUMENT_FILE:
		puts(":files");
		break;
	case ARGUMENT_DIRECTORY:
		puts(":directories");
		break;
	case ARGUMENT_FORMAT:
		for (size_t i = 0; i < format_count(); i++)
			offer(completion, format_name(i), format_help(i));
		break;
	case ARGUMENT_FIELDS:
		keep_finished_items(completion);
		offer_fields(completion, option->letter);
		if (option->letter == 'o')
			offer(completion, "all", "Every field");
		break;
	case ARGUMENT_EXPRESSION:
		offer_fields(completion, 0);
		break;
	case ARGUMENT_DEVICES:
		keep_finished_items(completion);
		offer_devices(completion);
		break;
	default:
		break;
	}
}

static void offer_operands(const struct completion *completion)
{
	const char *operands = commands[completion->command].operands ?: "";

	if (!completion->has_command) {
		offer_commands(completion);
	} else if (completion->command == COMMAND_HELP) {
		offer_commands(completion);
		offer(completion, "options", "Every option");
		offer(completion, "formats", "Every format");
		offer(completion, "expressions", "What --where, check and wait take");
	} else if (strstr(operands, "FILE")) {
		puts(":files");
	} else if (strstr(operands, "DIR")) {
		puts(":directories");
	} else if (strstr(operands, "EXPR")) {
		offer_fields(completion, 0);
	} else if (!completion->word[0]) {
		offer_options(completion);
	}
}

/* The option in WORD that takes a value, or NULL. *VALUE is where in WORD that starts, or NULL. */
static const struct option_spec *find_valued(const char *word, const char **value)
{
	const struct option_spec *option = NULL;

	if (text_after(word, "--")) {
		option = option_find(word + 2, strcspn(word + 2, "="));
		*value = strchr(word, '=') ? strchr(word, '=') + 1 : NULL;
	} else if (word[0] == '-') {
		do
			option = option_find_letter(*++word);
		while (option && option->argument == ARGUMENT_NONE);
		*value = option && word[1] ? word + 1 : NULL;
	}
	return option && option->argument != ARGUMENT_NONE ? option : NULL;
}

int complete_run(int n_words, char **words)
{
	struct completion completion = {
		.command = COMMAND_QUERY,
		.sysroot = getenv("GPUQ_SYSROOT"),
		.word = n_words ? words[n_words - 1] : "",
	};
	const struct option_spec *option = NULL;
	const char *value = NULL;

	for (int i = 0; i < n_words - 1; i++) {
		const bool is_value = option;

		if (!is_value)
			option = find_valued(words[i], &value);
		if (is_value || (option && value)) {
			if (option->member == offsetof(struct options, sysroot))
				completion.sysroot = is_value ? words[i] : value;
			option = NULL;
		} else if (text_equal(words[i], "--") && completion.command == COMMAND_RECORD) {
			printf(":command %d\n", n_words - 1 - i);
			return 0;
		} else if (text_equal(words[i], "--") || completion.command == COMMAND_SMI) {
			puts(":files");
			return 0;
		} else if (!completion.has_command && command_find(words[i]) != COMMAND_COUNT) {
			completion.command = command_find(words[i]);
			completion.has_command = true;
		}
		completion.clients |= text_equal(words[i], "--clients");
		completion.chart |= text_equal(words[i], "--chart");
		completion.svg |= text_after(words[i], "--svg") != NULL;
	}

	if (completion.command == COMMAND_SMI)
		return 0;
	if (option) {
		offer_argument(&completion, option);
	} else if ((option = find_valued(completion.word, &value)) && value) {
		completion.kept = value - completion.word;
		offer_argument(&completion, option);
	} else if (completion.word[0] == '-') {
		offer_options(&completion);
	} else {
		offer_operands(&completion);
	}
	return 0;
}
