/* SPDX-License-Identifier: MIT */
/* What the two halves of the parser share: parser.c has the syntax, and bind.c the values. */
#pragma once

#include <regex.h>

#include "model/unit.h"
#include "select/expression.h"
#include "select/order.h"
#include "util/parse.h"
#include "util/text.h"

/* A parsed expression, as the parser builds it and the evaluator walks it. */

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

#define BLANKS " \t\n\r\v\f"
/* The most of a wrong word that a message repeats. */
#define QUOTED_LIMIT 48

struct byte_span {
	const char *start;
	size_t length;
};

#define QUOTED(span) (int)MIN((span).length, QUOTED_LIMIT), (span).start

struct parser {
	const char *text;
	const char *next; /* never at a blank */
	unsigned int depth;
	size_t pattern_size;
	struct expression *expression;
	struct expression_fault *fault;
};

/* Records a fault at the span AT, and is false. */
#define fail(parser, at, ...)                                             \
	((parser)->fault->offset = (size_t)((at).start - (parser)->text), \
	 snprintf((parser)->fault->text, sizeof((parser)->fault->text), __VA_ARGS__), false)

static inline void advance(struct parser *parser, size_t length)
{
	parser->next += length;
	parser->next += strspn(parser->next, BLANKS);
}

static inline struct byte_span peek_bare(const struct parser *parser)
{
	return (struct byte_span){ parser->next, strcspn(parser->next, BLANKS "()'\"") };
}

static inline const struct field *field_of(const struct parser *parser,
					   const struct expr_node *node)
{
	return &parser->expression->schema->fields[node->key.id];
}

/* Turns the node's text, written at TYPED, into what its field is compared with. */
bool bind_value(struct parser *parser, struct expr_node *node, struct byte_span typed);
