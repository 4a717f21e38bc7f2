/* SPDX-License-Identifier: MIT */
#include "model/field-traits.h"
#include "model/gpu.h"
#include "select/parser.h"
#include "select/pattern.h"
#include "util/alloc.h"
#include "util/clock.h"
#include "util/date-bound.h"

static bool bind_other_field(struct parser *parser, struct expr_node *node, struct byte_span typed)
{
	const struct field *field = field_of(parser, node);
	const int id = schema_find(parser->expression->schema, node->text);
	const struct field *other = id < 0 ? NULL : &parser->expression->schema->fields[id];

	if (!other)
		return fail(parser, typed, "%s is a number, and '%.*s' is not", field->name,
			    QUOTED(typed));
	if (other->type != field->type || other->unit != field->unit)
		return fail(parser, typed, "%s and %s do not have the same unit", field->name,
			    other->name);
	node->kind = EXPR_FIELDS;
	node->other_field = (size_t)id;
	node->shown = unit_info(field->unit, false);
	field_set_add(&parser->expression->fields, node->other_field);
	return true;
}

static bool bind_number(struct parser *parser, struct expr_node *node, struct byte_span typed)
{
	const struct field *field = field_of(parser, node);
	const size_t length = literal_length(node->text);
	const struct byte_span following = peek_bare(parser);
	AUTO(freep) char *detached = xstrndup(following.start, following.length);
	const char *symbol = node->text + length + strspn(node->text + length, BLANKS);
	char fitting[LITERAL_SYMBOLS_SIZE];
	int64_t scale;

	if (length == 0)
		return bind_other_field(parser, node, typed);
	if (!*symbol && *detached && literal_scale(field->unit, detached)) {
		symbol = detached;
		advance(parser, following.length);
	}
	scale = literal_scale(field->unit, symbol);
	if (!scale)
		return fail(parser, typed, "'%.*s' is no unit of %s, which takes %s", QUOTED_LIMIT,
			    symbol, field->name, literal_symbols(fitting, field->unit));
	if (!literal_parse_number(node->text, scale, &node->literal))
		return fail(parser, typed, "this number is too large for %s", field->name);

	node->kind = EXPR_NUMBER;
	/* Whoever counts in bytes or kilobytes reads what -b prints. */
	node->shown = unit_info(field->unit, scale <= MEBIBYTE >> 10);
	return true;
}

static bool bind_time(struct parser *parser, struct expr_node *node, struct byte_span typed)
{
	struct time_limit bound;

	if (!time_limit_parse(node->text, clock_wall(), &bound) || bound.elapsed)
		return fail(parser, typed, "'%.*s' is not a time such as 2025-03-01T14:30:00Z",
			    QUOTED(typed));
	node->kind = EXPR_NUMBER;
	node->literal.floor = bound.time;
	return true;
}

static bool bind_regex(struct parser *parser, struct expr_node *node, struct byte_span typed)
{
	const char *refusal = pattern_refusal(node->text, &parser->pattern_size);
	AUTO(freep) regex_t *regex = xcalloc(1, sizeof(*regex));
	char cause[128];

	if (!refusal) {
		const int error = regcomp(regex, node->text, REG_EXTENDED | REG_NOSUB);

		if (!error) {
			node->regex = TAKE(regex);
			return true;
		}
		regerror(error, regex, cause, sizeof(cause));
	}
	return fail(parser, typed, "bad regular expression: %s", refusal ? refusal : cause);
}

bool bind_value(struct parser *parser, struct expr_node *node, struct byte_span typed)
{
	const struct field *field = field_of(parser, node);
	struct pci_address address;
	char canonical[PCI_ADDRESS_SIZE];

	if (field->type == TYPE_NUMBER)
		return bind_number(parser, node, typed);
	if (field->type == TYPE_TIME)
		return bind_time(parser, node, typed);
	if (node->kind == EXPR_REGEX)
		return bind_regex(parser, node, typed);

	node->any_case = traits_of(field->name)->any_case;
	if (text_equal(field->name, "pci") && pci_address_parse(node->text, &address)) {
		free(node->text);
		node->text = xstrdup(pci_address_format(canonical, &address));
	}
	return true;
}
