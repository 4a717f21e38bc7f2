/* SPDX-License-Identifier: MIT */
/* EXPR of --where, check and wait. docs/selection.md describes the language. */
#pragma once

#include "model/table.h"

#define EXPRESSION_LENGTH_LIMIT 4096
#define EXPRESSION_DEPTH_LIMIT 32

/* In this order, "and" is the least of its operands and "or" the greatest. */
enum truth { TRUTH_FALSE, TRUTH_UNKNOWN, TRUTH_TRUE };

struct verdict {
	enum truth truth;
	/* If unknown: a field whose absence made it so, and by preference a sleeping GPU's. */
	size_t field;
	enum value_state reason;
};

struct expression_fault {
	size_t offset; /* in bytes; the end of the text if something is lacking there */
	char text[256];
};

/* Returns NULL and fills FAULT if TEXT is no expression over SCHEMA. Prints nothing. */
struct expression *expression_parse(const struct schema *schema, const char *text,
				    struct expression_fault *fault);
/* The same, but a fault is a usage error, shown with a caret. Warns of words that cannot occur. */
struct expression *expression_require(const struct schema *schema, const char *text);
void expression_free(struct expression *expression);

void expression_needs(const struct expression *expression, struct field_set *fields);
struct verdict expression_evaluate(const struct expression *expression, const struct value *row);
/* Whether EXPRESSION is true. If a sleeping GPU leaves that unknown, says once what to do. */
bool expression_holds(const struct expression *expression, const struct value *row);
