/* SPDX-License-Identifier: MIT */
/*
 * glibc compiles a repetition by copying what it repeats. It takes exponential time over loops
 * that can match nothing, and over anchors and ambiguous empty matches ("hazards") in a row.
 * This counts those, and leaves the syntax to regcomp().
 */
#include "select/pattern.h"

#include <ctype.h>
#include <stdbool.h>

#include "select/expression.h"
#include "util/text.h"

#define HAZARD_LIMIT 6

struct cost {
	size_t size;
	size_t hazards;
	bool matches_nothing;
};

struct scan {
	const char *next;
	unsigned int depth;
	const char *refusal;
};

static struct cost scan_alternatives(struct scan *scan);

/* TEXT follows a '['. A ']' that comes first, or ends a [:class:], does not close it. */
static const char *skip_bracket(const char *text)
{
	text += *text == '^';
	text += *text == ']';
	while (*text && *text != ']') {
		const bool class = text[0] == '[' && text[1] && strchr(":.=", text[1]);
		const char *end = class ? strstr(text + 2, (char[]){ text[1], ']', '\0' }) : NULL;

		text = end ? end + 2 : text + 1;
	}
	return text + (*text == ']');
}

static struct cost scan_group(struct scan *scan)
{
	struct cost cost = { 0 };

	if (++scan->depth > EXPRESSION_DEPTH_LIMIT)
		scan->refusal = "it is nested more than 32 deep";
	else
		cost = scan_alternatives(scan);
	scan->depth--;
	scan->next += *scan->next == ')';
	cost.size++;
	return cost;
}

static struct cost scan_atom(struct scan *scan)
{
	const struct cost anchor = { .size = 1, .hazards = 1, .matches_nothing = true };
	const char c = *scan->next++;

	if (c == '(')
		return scan_group(scan);
	if (c == '^' || c == '$')
		return anchor;
	if (c == '[')
		scan->next = skip_bracket(scan->next);
	if (c == '\\' && *scan->next) {
		const char escaped = *scan->next++;

		if (isdigit((unsigned char)escaped))
			scan->refusal = "back-references are not supported";
		if (strchr("bB<>`'", escaped))
			return anchor;
	}
	return (struct cost){ .size = 1 };
}

static size_t scan_count(struct scan *scan)
{
	size_t count = 0;

	for (; isdigit((unsigned char)*scan->next); scan->next++)
		count = MIN(count * 10 + (size_t)(*scan->next - '0'), PATTERN_SIZE_LIMIT + 1);
	return count;
}

static void scan_repetition(struct scan *scan, struct cost *cost)
{
	const char c = *scan->next++;
	size_t least = c == '+';
	size_t most = c == '?';
	bool endless = c != '?';

	if (c == '{') {
		least = most = scan_count(scan);
		endless = scan->next[0] == ',' && scan->next[1] == '}';
		if (*scan->next == ',') {
			scan->next++;
			most = scan_count(scan);
		}
		/* glibc also takes an escaped comma or digit here, which would go uncounted. */
		if (*scan->next == '}')
			scan->next++;
		else
			scan->refusal = "a repetition in braces is not {N}, {N,} or {N,M}";
	}

	if (endless && cost->matches_nothing)
		scan->refusal = "it repeats without end something that can be empty";

	const size_t copies = MAX(endless ? least + 1 : most, 1);

	cost->size = cost->size * copies + 1;
	cost->hazards = (cost->hazards + cost->matches_nothing) * copies;
	cost->matches_nothing |= least == 0;
}

static void check_cost(struct scan *scan, const struct cost *cost)
{
	if (scan->refusal)
		return;
	if (cost->size > PATTERN_SIZE_LIMIT)
		scan->refusal = "written out, it is longer than the limit of 2048 items";
	else if (cost->hazards > HAZARD_LIMIT)
		scan->refusal =
			"it has more than the limit of 6 anchors and repeated empty matches";
}

static struct cost scan_sequence(struct scan *scan)
{
	struct cost total = { .matches_nothing = true };

	while (!scan->refusal && *scan->next && *scan->next != '|' &&
	       (*scan->next != ')' || scan->depth == 0)) {
		struct cost piece = scan_atom(scan);

		while (!scan->refusal && *scan->next && strchr("*+?{", *scan->next)) {
			scan_repetition(scan, &piece);
			check_cost(scan, &piece);
		}
		total.size += piece.size;
		total.hazards += piece.hazards;
		total.matches_nothing &= piece.matches_nothing;
		check_cost(scan, &total);
	}
	return total;
}

static struct cost scan_alternatives(struct scan *scan)
{
	struct cost total = scan_sequence(scan);

	while (!scan->refusal && *scan->next == '|') {
		scan->next++;

		const struct cost branch = scan_sequence(scan);

		total.size += branch.size + 1;
		/* The outermost branches never follow one another: ^a$|^b$|... is harmless. */
		if (scan->depth > 0)
			total.hazards +=
				branch.hazards + (total.matches_nothing && branch.matches_nothing);
		total.matches_nothing |= branch.matches_nothing;
		check_cost(scan, &total);
	}
	return total;
}

const char *pattern_refusal(const char *pattern, size_t *spent)
{
	struct scan scan = { .next = pattern };

	*spent += scan_alternatives(&scan).size;
	if (!scan.refusal && *spent > PATTERN_SIZE_LIMIT)
		return "with those before it, it is longer than the limit of 2048 items";
	return scan.refusal;
}
