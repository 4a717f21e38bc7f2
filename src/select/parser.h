/* SPDX-License-Identifier: MIT */
/* A parsed expression, as parser.c builds it and expression.c evaluates it. */
#pragma once

#include <regex.h>

#include "model/unit.h"
#include "select/expression.h"
#include "select/order.h"
#include "util/parse.h"

enum expr_kind {
	EXPR_OR,
	EXPR_AND,
	EXPR_NOT,
	EXPR_MISSING,
	EXPR_NUMBER, /* this and the following need the field's value */
	EXPR_FIELDS,
	EXPR_TEXT,
	EXPR_SET,
	EXPR_HAS,
	EXPR_REGEX,
};

/* An operator is the set of outcomes that make it true. A match or a test counts as EQUAL. */
enum outcome { LESS = 1 << 0, EQUAL = 1 << 1, GREATER = 1 << 2 };

struct expr_node {
	enum expr_kind kind;
	struct expr_node *operands; /* of or, and, not: the first */
	struct expr_node *next; /* the following operand of its parent */

	struct sort_key key; /* the field */
	unsigned int outcomes;
	const struct unit_info *shown; /* how a number is rounded first */
	struct decimal literal;
	size_t other_field;
	char *text;
	bool any_case;
	regex_t *regex;

	struct expr_node *older; /* all nodes, whatever became of the tree */
};

struct expression {
	const struct schema *schema;
	struct expr_node *root;
	struct expr_node *newest;
	struct field_set fields;
};
