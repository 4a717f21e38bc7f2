/* SPDX-License-Identifier: MIT */
#include <errno.h>
#include <inttypes.h>

#include "cli/option-table-option.h"
#include "util/alloc.h"
#include "util/clock.h"
#include "util/message.h"
#include "util/parse.h"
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
	die(STATUS_USAGE, "%s: '%s' is not a time; give a number with ms, s, m, h or d, as in 0.5s",
	    name, text);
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
