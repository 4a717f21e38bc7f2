/* SPDX-License-Identifier: MIT */
/* A parsed expression, as the parser builds it and the evaluator walks it. */
#pragma once

#include <regex.h>

#include "select/expression.h"
#include "select/order.h"
#include "select/parser-literal.h"

enum node_kind {
	NODE_OR,
	NODE_AND,
	NODE_NOT,
	NODE_MISSING,
	NODE_NUMBER, /* this and the following need the field's value */
	NODE_FIELDS,
	NODE_TEXT,
	NODE_SET,
	NODE_HAS,
	NODE_REGEX,
};

/* An operator is the set of outcomes that make it true. A match or a test counts as EQUAL. */
enum outcome { LESS = 1 << 0, EQUAL = 1 << 1, GREATER = 1 << 2 };

struct node {
	enum node_kind kind;
	struct node *operands; /* of or, and, not: the first */
	struct node *next; /* the following operand of its parent */

	struct sort_key key; /* the field */
	unsigned int outcomes;
	const struct unit_info *shown; /* how a number is rounded first */
	struct literal literal;
	size_t other_field;
	char *text;
	bool any_case;
	regex_t *regex;

	struct node *older; /* all nodes, whatever became of the tree */
};

struct expression {
	const struct schema *schema;
	struct node *root;
	struct node *newest;
	struct field_set fields;
};
