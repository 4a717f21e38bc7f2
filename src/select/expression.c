/* SPDX-License-Identifier: MIT */
#include <strings.h>

#include "select/parser-tree.h"
#include "util/clock.h"
#include "util/macros.h"
#include "util/text.h"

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

/* Negative, zero or positive, like strcmp(). The values that it looks at are not missing. */
static int compare(const struct expr_node *node, const struct value *row)
{
	const struct value *value = &row[node->key.id];
	struct literal other = { 0 };

	switch (node->kind) {
	case EXPR_NUMBER:
		return literal_compare(as_printed(node->shown, value->number), &node->literal);
	case EXPR_FIELDS:
		other.floor = as_printed(node->shown, row[node->other_field].number);
		return literal_compare(as_printed(node->shown, value->number), &other);
	case EXPR_SET:
		return !set_includes(value->text, node->text) ||
		       !set_includes(node->text, value->text);
	case EXPR_HAS:
		return !set_includes(value->text, node->text);
	case EXPR_REGEX:
		return regexec(node->regex, value->text, 0, NULL, 0) != 0;
	default:
		if (node->any_case)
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
