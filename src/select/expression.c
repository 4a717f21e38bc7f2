/* SPDX-License-Identifier: MIT */
#include "select/expression.h"

#include <strings.h>

#include "select/parser.h"
#include "util/alloc.h"
#include "util/clock.h"
#include "util/macros.h"
#include "util/message.h"
#include "util/text.h"
#include "util/utf8.h"

void expression_free(struct expression *expression)
{
	while (expression && expression->newest) {
		struct expr_node *node = expression->newest;

		expression->newest = node->older;
		if (node->regex)
			regfree(node->regex);
		free(node->regex);
		free(node->text);
		free(node);
	}
	free(expression);
}

void expression_needs(const struct expression *expression, struct field_set *fields)
{
	field_set_merge(fields, &expression->fields);
}

/* NUMBER as it is printed, still in stored units. Without a UNIT it is a time. */
static int64_t as_printed(const struct unit_info *unit, int64_t number)
{
	int64_t step;
	int64_t printed;

	if (!unit)
		return number - number % MILLISECOND;
	step = unit->scale;
	for (unsigned int i = 0; i < unit->decimals; i++)
		step /= 10;
	return __builtin_mul_overflow(unit_round(unit, number), step, &printed) ? number : printed;
}

static const char *next_member(const char *set)
{
	set += strcspn(set, "+");
	return *set ? set + 1 : NULL;
}

static bool set_includes(const char *set, const char *subset)
{
	for (const char *wanted = subset; wanted; wanted = next_member(wanted)) {
		const size_t length = strcspn(wanted, "+");
		const char *member = set;

		while (member &&
		       (strcspn(member, "+") != length || strncasecmp(member, wanted, length) != 0))
			member = next_member(member);
		if (!member)
			return false;
	}
	return true;
}

/* Negative, zero or positive, like strcmp(). No value that is compared is missing. */
static int compare(const struct expr_node *node, const struct value *row)
{
	const struct value *value = &row[node->key.id];
	struct decimal other = { 0 };

	switch (node->kind) {
	case EXPR_NUMBER:
		return decimal_compare(as_printed(node->shown, value->number), &node->literal);
	case EXPR_FIELDS:
		other.floor = as_printed(node->shown, row[node->other_field].number);
		return decimal_compare(as_printed(node->shown, value->number), &other);
	case EXPR_SET:
		return !set_includes(value->text, node->text) ||
		       !set_includes(node->text, value->text);
	case EXPR_HAS:
		return !set_includes(value->text, node->text);
	case EXPR_REGEX:
		return regexec(node->regex, value->text, 0, NULL, 0) != 0;
	default:
		if (node->any_case && node->key.method != BY_RANK)
			return strcasecmp(value->text, node->text);
		return sort_key_compare(&node->key, value,
					&(struct value){ .state = VALUE_OK, .text = node->text });
	}
}

static struct verdict decide(const struct expr_node *node, int order)
{
	const enum outcome outcome = order == 0 ? EQUAL : order < 0 ? LESS : GREATER;

	return (struct verdict){ .truth = node->outcomes & outcome ? TRUTH_TRUE : TRUTH_FALSE };
}

static struct verdict evaluate_comparison(const struct expr_node *node, const struct value *row)
{
	size_t id = node->key.id;

	if (node->kind == EXPR_FIELDS && value_ok(&row[id]))
		id = node->other_field;
	if (!value_ok(&row[id]))
		return (struct verdict){ TRUTH_UNKNOWN, id, row[id].state };
	return decide(node, compare(node, row));
}

static struct verdict evaluate(const struct expr_node *node, const struct value *row);

static struct verdict evaluate_chain(const struct expr_node *chain, const struct value *row)
{
	const enum truth decisive = chain->kind == EXPR_OR ? TRUTH_TRUE : TRUTH_FALSE;
	struct verdict result = { .truth = TRUTH_TRUE - decisive };

	for (const struct expr_node *node = chain->operands; node; node = node->next) {
		const struct verdict verdict = evaluate(node, row);

		if (verdict.truth == decisive)
			return verdict;
		if (verdict.truth == TRUTH_UNKNOWN &&
		    (result.truth != TRUTH_UNKNOWN ||
		     (verdict.reason == VALUE_ASLEEP && result.reason != VALUE_ASLEEP)))
			result = verdict;
	}
	return result;
}

static struct verdict evaluate(const struct expr_node *node, const struct value *row)
{
	struct verdict verdict;

	switch (node->kind) {
	case EXPR_OR:
	case EXPR_AND:
		return evaluate_chain(node, row);
	case EXPR_NOT:
		verdict = evaluate(node->operands, row);
		verdict.truth = TRUTH_TRUE - verdict.truth;
		return verdict;
	case EXPR_MISSING:
		return decide(node, value_ok(&row[node->key.id]));
	default:
		return evaluate_comparison(node, row);
	}
}

struct verdict expression_evaluate(const struct expression *expression, const struct value *row)
{
	return evaluate(expression->root, row);
}

/* "not throttle has thermals" would pass every check. It is no error, since the sets may grow. */
static void warn_of_strange_words(const struct field *field, const char *text)
{
	AUTO(freep) char *copy = xstrdup(text);

	for (char *rest = copy; rest && field->words;) {
		struct suggestion nearest = { .word = strsep(&rest, "+") };

		if (field_has_word(field, nearest.word))
			continue;

		AUTO(buffer_free) struct buffer known = { 0 };
		FIELD_WORDS_FOREACH(word, field) {
			suggestion_offer(&nearest, word);
			buffer_printf(&known, "%s%s", known.length ? ", " : "; it can be: ", word);
		}
		message_once("%s is never '%s'%s", field->name, nearest.word,
			     DID_YOU_MEAN(nearest.best, known.data));
	}
}

struct expression *expression_require(const struct schema *schema, const char *text)
{
	struct expression_fault fault;
	struct expression *expression = expression_parse(schema, text, &fault);

	if (!expression)
		die_at(text, fault.offset, fault.text);
	for (const struct expr_node *node = expression->newest; node; node = node->older)
		if (node->kind == EXPR_TEXT || node->kind == EXPR_SET || node->kind == EXPR_HAS)
			warn_of_strange_words(&schema->fields[node->key.id], node->text);
	return expression;
}

bool expression_holds(const struct expression *expression, const struct value *row)
{
	const struct verdict verdict = expression_evaluate(expression, row);

	if (verdict.truth != TRUTH_UNKNOWN)
		return verdict.truth == TRUTH_TRUE;

	const char *name = expression->schema->fields[verdict.field].name;

	if (verdict.reason == VALUE_ASLEEP)
		message_once(
			"the expression does not hold for a sleeping GPU, whose %s is not read; use --wake, or accept it with 'state = asleep or ...'",
			name);
	if (verdict.reason == VALUE_IDLE)
		message_once(
			"the expression does not hold for an idle GPU, whose %s --let-sleep leaves unread; accept it with '%s is missing or ...'",
			name, name);
	return false;
}
