/* SPDX-License-Identifier: MIT */
#include "smi/options.h"

#include <ctype.h>

#include "smi/mode.h"
#include "util/alloc.h"
#include "util/clock.h"
#include "util/parse.h"
#include "util/text.h"

#define DEFAULT_LOOP (5 * SECOND)
#define SEE_HELP "Please run 'nvidia-smi -h' for help."

static const char setters[] =
	" -pm --persistence-mode -e --ecc-config -p --reset-ecc-errors -c --compute-mode"
	" -dm --driver-model -fdm --force-driver-model --gom -r --gpu-reset -vm --virt-mode"
	" -lgc --lock-gpu-clocks -rgc --reset-gpu-clocks -lmc --lock-memory-clocks"
	" -rmc --reset-memory-clocks -lmcd --lock-memory-clocks-deferred"
	" -rmcd --reset-memory-clocks-deferred -ac --applications-clocks"
	" -rac --reset-applications-clocks -acp --applications-clocks-permission"
	" -pl --power-limit -cc --cuda-clocks -am --accounting-mode -caa --clear-accounted-apps"
	" --auto-boost-default --auto-boost-permission -mig --multi-instance-gpu"
	" -gtt --gpu-target-temp ";

static const char not_offered[] =
	" c2c mig vgpu drain clocks stats daemon replay pci gpm conf-compute"
	" compute-policy boost-slider power-hint power-smoothing power-profiles encodersessions"
	" fbcsessions -u --unit -B --list-excluded-gpus --dtd --query-supported-clocks"
	" --query-accounted-apps ";

struct parser {
	struct smi_options *options;
	char **next, **end;
	const char *word; /* the option being parsed */
	size_t length; /* of its name, without any =VALUE */
	bool has_format;
};

/* Whether the option is one of NAMES, each of which has a blank on both sides. */
static bool is(const struct parser *parser, const char *names)
{
	char padded[48];

	return parser->length + 2 < sizeof(padded) && !memchr(parser->word, ' ', parser->length) &&
	       snprintf(padded, sizeof(padded), " %.*s ", (int)parser->length, parser->word) > 0 &&
	       strstr(names, padded);
}

static bool is_flag(const struct parser *parser, const char *names)
{
	return !parser->word[parser->length] && is(parser, names);
}

static enum smi_exit refuse(const struct parser *parser)
{
	if (is(parser, setters))
		return smi_complain(
			SMI_UNSUPPORTED,
			"ERROR: Option %.*s would change the GPU. This is gpuq, which only reads.",
			(int)parser->length, parser->word);
	if (is(parser, not_offered))
		return smi_complain(SMI_UNSUPPORTED,
				    "ERROR: Option %.*s is not supported by gpuq. " SEE_HELP,
				    (int)parser->length, parser->word);
	return smi_complain(SMI_USAGE, "ERROR: Option %s is not recognized. " SEE_HELP,
			    parser->word);
}

static enum smi_exit take_text(struct parser *parser, const char **text)
{
	if (parser->word[parser->length])
		*text = parser->word + parser->length + 1;
	else
		*text = parser->next < parser->end ? *parser->next++ : "";
	if (**text)
		return SMI_OK;
	return smi_complain(SMI_USAGE, "ERROR: Option %.*s is missing its value. " SEE_HELP "\n",
			    (int)parser->length, parser->word);
}

/* A whole number of UNITs, from one of them up to LIMIT. */
static enum smi_exit take_number(struct parser *parser, int64_t unit, int64_t limit,
				 int64_t *number)
{
	const char *text;

	if (take_text(parser, &text) != SMI_OK)
		return SMI_USAGE;
	/* No word of a complaint is a number, since stdout may be on its way to kill. */
	if (parse_int(text, number) < 0 || *number < 1 || *number > limit / unit)
		return smi_complain(
			SMI_USAGE,
			"ERROR: Option %.*s takes a whole number (1 to %lld), not \"%s\".",
			(int)parser->length, parser->word, (long long)(limit / unit), text);
	*number *= unit;
	return SMI_OK;
}

static enum smi_exit take_loop(struct parser *parser)
{
	if (parser->word[parser->length] ||
	    (parser->next < parser->end && isdigit((unsigned char)**parser->next)))
		return take_number(parser, SECOND, DAY, &parser->options->interval);
	parser->options->interval = DEFAULT_LOOP;
	return SMI_OK;
}

static enum smi_exit take_format(struct parser *parser)
{
	AUTO(freep) char *list = NULL;
	const char *text;

	if (take_text(parser, &text) != SMI_OK)
		return SMI_USAGE;
	parser->has_format = true;
	list = xstrdup(text);
	for (char *rest = list, *item; (item = smi_next_item(&rest));) {
		if (text_equal(item, "noheader"))
			parser->options->no_header = true;
		else if (text_equal(item, "nounits"))
			parser->options->no_units = true;
		else if (!text_equal(item, "csv"))
			return smi_complain(
				SMI_USAGE,
				"ERROR: Format modifier \"%s\" is not recognized. " SEE_HELP, item);
	}
	return SMI_OK;
}

static enum smi_exit take_stamps(struct parser *parser)
{
	const char *letters;

	if (take_text(parser, &letters) != SMI_OK)
		return SMI_USAGE;
	if (letters[strspn(letters, "DT")])
		return smi_complain(SMI_USAGE, "ERROR: Option -o takes D, T or DT, not \"%s\".",
				    letters);
	parser->options->with_date = strchr(letters, 'D');
	parser->options->with_time = strchr(letters, 'T');
	return SMI_OK;
}

static enum smi_exit invalid_combination(void)
{
	return smi_complain(SMI_USAGE, "Invalid combination of input arguments. " SEE_HELP "\n");
}

static enum smi_exit set_mode(struct parser *parser, const struct smi_mode *mode)
{
	if (parser->options->mode && parser->options->mode != mode)
		return invalid_combination();
	parser->options->mode = mode;
	return SMI_OK;
}

static enum smi_exit take_query(struct parser *parser, const struct smi_mode *mode)
{
	return set_mode(parser, mode) ?: take_text(parser, &parser->options->fields);
}

static enum smi_exit parse_monitor_option(struct parser *parser)
{
	struct smi_options *options = parser->options;

	if (is(parser, " -d --delay "))
		return take_number(parser, SECOND, DAY, &options->interval);
	if (is(parser, " -c --count "))
		return take_number(parser, 1, INT32_MAX, &options->count);
	if (is(parser, " -s --select "))
		return take_text(parser, &options->groups);
	if (is(parser, " -o --options "))
		return take_stamps(parser);
	return refuse(parser);
}

static enum smi_exit parse_link_option(struct parser *parser)
{
	struct smi_options *options = parser->options;
	const bool is_topo = options->mode == &smi_topo;
	const char before = options->link_report;
	const char *counters;

	if (is_topo && is_flag(parser, " -m --matrix ")) {
		options->link_report = 'm';
	} else if (!is_topo && is_flag(parser, " -s --status ")) {
		options->link_report = 's';
	} else if (!is_topo && is_flag(parser, " -e --errorcounters ")) {
		options->link_report = 'e';
	} else if (!is_topo && is(parser, " -gt --getthroughput ")) {
		if (take_text(parser, &counters) != SMI_OK)
			return SMI_USAGE;
		if (!text_equal(counters, "d"))
			return smi_complain(SMI_UNSUPPORTED,
					    "ERROR: Option -gt takes only d in gpuq, not \"%s\".",
					    counters);
		options->link_report = 'g';
	} else {
		return smi_complain(SMI_UNSUPPORTED,
				    "ERROR: Option %s of %s is not supported by gpuq. " SEE_HELP,
				    parser->word, is_topo ? "topo" : "nvlink");
	}
	return before && before != options->link_report ? invalid_combination() : SMI_OK;
}

static enum smi_exit parse_main_option(struct parser *parser)
{
	struct smi_options *options = parser->options;

	if (is(parser, " --query-gpu "))
		return take_query(parser, &smi_gpu_query);
	if (is(parser, " --query-compute-apps "))
		return take_query(parser, &smi_app_query);
	if (is(parser, " --query-remapped-rows "))
		return take_query(parser, &smi_remap_query);
	if (is(parser, " --query-retired-pages "))
		return take_query(parser, &smi_page_query);
	if (is(parser, " --format "))
		return take_format(parser);
	if (is(parser, " -l --loop "))
		return take_loop(parser);
	if (is(parser, " -lms --loop-ms "))
		return take_number(parser, MILLISECOND, DAY, &options->interval);
	if (is(parser, " -d --display "))
		return take_text(parser, &options->sections);
	if (is_flag(parser, " -L --list-gpus "))
		return set_mode(parser, &smi_list);
	if (is_flag(parser, " -q --query -a "))
		return set_mode(parser, &smi_report);
	if (is_flag(parser, " --version "))
		return set_mode(parser, &smi_version);

	if (is_flag(parser, " -x --xml-format "))
		options->xml = true;
	else if (is_flag(parser, " --help-query-gpu "))
		options->help = smi_help_gpu_query;
	else if (is_flag(parser, " --help-query-compute-apps "))
		options->help = smi_help_app_query;
	else if (is_flag(parser, " --help-query-remapped-rows "))
		options->help = smi_help_remap_query;
	else if (is_flag(parser, " --help-query-retired-pages "))
		options->help = smi_help_page_query;
	else
		return refuse(parser);
	return SMI_OK;
}

static enum smi_exit parse_option(struct parser *parser)
{
	struct smi_options *options = parser->options;

	parser->word = *parser->next++;
	parser->length = strcspn(parser->word, "=");

	if (is(parser, " -i --id "))
		return take_text(parser, &options->ids);
	if (is(parser, " -f --filename "))
		return take_text(parser, &options->file);
	if (is_flag(parser, " -h --help ")) {
		options->help = smi_help;
		return SMI_OK;
	}
	if (options->mode == &smi_topo || options->mode == &smi_nvlink)
		return parse_link_option(parser);
	return options->mode == &smi_dmon || options->mode == &smi_pmon
		       ? parse_monitor_option(parser)
		       : parse_main_option(parser);
}

enum smi_exit smi_options_parse(struct smi_options *options, int n_words, char **words)
{
	struct parser parser = { .options = options, .next = words, .end = words + n_words };

	*options = (struct smi_options){ 0 };
	if (n_words > 0 && (text_equal(words[0], "dmon") || text_equal(words[0], "pmon"))) {
		options->mode = text_equal(*parser.next++, "dmon") ? &smi_dmon : &smi_pmon;
		options->interval = SECOND;
	} else if (n_words > 0 &&
		   (text_equal(words[0], "topo") || text_equal(words[0], "nvlink"))) {
		options->mode = text_equal(*parser.next++, "topo") ? &smi_topo : &smi_nvlink;
	}
	while (parser.next < parser.end) {
		const enum smi_exit code = parse_option(&parser);

		if (code != SMI_OK)
			return code;
	}
	if (!options->mode)
		options->mode = &smi_table;

	if ((options->xml && options->sections) || (parser.has_format && !options->fields) ||
	    ((options->xml || options->sections) && options->mode != &smi_report))
		return invalid_combination();
	return SMI_OK;
}

char *smi_next_item(char **rest)
{
	while (*rest) {
		char *item = text_trim(strsep(rest, ","));

		if (*item)
			return item;
	}
	return NULL;
}
