/* SPDX-License-Identifier: MIT */
/* What the two halves of the parser share: parser.c has the syntax, and bind.c the values. */
#pragma once

#include "select/parser-tree.h"
#include "util/text.h"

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
