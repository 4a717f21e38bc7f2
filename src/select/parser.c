/* SPDX-License-Identifier: MIT */
/*
 * either     = both { "or" both }
 * both       = operand { "and" operand }
 * operand    = "not" operand | "(" either ")" | comparison
 * comparison = FIELD "is" [ "not" ] "missing" | FIELD OPERATOR VALUE
 *
 * What a word is depends on where it stands, so there is no lexer. A function that fails has
 * recorded the fault, and returns false.
 */
#include "select/parser.h"

#include <ctype.h>
#include <strings.h>

#include "model/gpu.h"
#include "select/pattern.h"
#include "util/alloc.h"
#include "util/clock.h"
#include "util/date.h"
#include "util/text.h"

#define DIGITS "0123456789"
#define OPERATOR_CHARACTERS "=!<>~"
#define BLANKS " \t\n\r\v\f"
/* The most of a wrong word that a message repeats. */
#define QUOTED_LIMIT 48

/* A part of the expression's text. */
struct excerpt {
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

static void advance(struct parser *parser, size_t length)
{
	parser->next += length;
	parser->next += strspn(parser->next, BLANKS);
}

static struct excerpt peek_bare(const struct parser *parser)
{
	return (struct excerpt){ parser->next, strcspn(parser->next, BLANKS "()'\"") };
}

static const struct field *field_of(const struct parser *parser, const struct expr_node *node)
{
	return &parser->expression->schema->fields[node->key.id];
}

static const struct comparator {
	const char *text;
	enum expr_kind kind; /* as far as the operator decides it */
	unsigned int outcomes;
} comparators[] = {
	{ "=", EXPR_TEXT, EQUAL },
	{ "==", EXPR_TEXT, EQUAL },
	{ "!=", EXPR_TEXT, LESS | GREATER },
	{ "<", EXPR_TEXT, LESS },
	{ "<=", EXPR_TEXT, LESS | EQUAL },
	{ ">", EXPR_TEXT, GREATER },
	{ ">=", EXPR_TEXT, GREATER | EQUAL },
	{ "~", EXPR_REGEX, EQUAL },
	{ "!~", EXPR_REGEX, LESS | GREATER },
	{ "has", EXPR_HAS, EQUAL },
};

static struct excerpt peek_name(const struct parser *parser)
{
	const char *end = parser->next;

	while (isalnum((unsigned char)*end) || *end == '.' || *end == '_')
		end++;
	return (struct excerpt){ parser->next, (size_t)(end - parser->next) };
}

static bool excerpt_is(struct excerpt span, const char *word)
{
	return strlen(word) == span.length && strncasecmp(span.start, word, span.length) == 0;
}

static bool accept_word(struct parser *parser, const char *word)
{
	if (!excerpt_is(peek_name(parser), word))
		return false;
	advance(parser, strlen(word));
	return true;
}

static bool expected(struct parser *parser, const char *what)
{
	struct excerpt found = peek_bare(parser);

	if (!*found.start)
		return fail(parser, found, "expected %s, but the expression ends", what);
	found.length = MAX(found.length, 1);
	return fail(parser, found, "expected %s, not '%.*s'", what, QUOTED(found));
}

static struct expr_node *add_node(struct parser *parser, enum expr_kind kind)
{
	struct expr_node *node = xcalloc(1, sizeof(*node));

	node->kind = kind;
	node->older = parser->expression->newest;
	parser->expression->newest = node;
	return node;
}

/* The length of the decimal, such as -12.5, that TEXT starts with; 0 if there is none. */
static size_t literal_length(const char *text)
{
	const size_t sign = *text == '-' || *text == '+';
	const size_t whole = strspn(text + sign, DIGITS);
	const size_t fraction =
		text[sign + whole] == '.' ? strspn(text + sign + whole + 1, DIGITS) : 0;

	if (whole + fraction == 0)
		return 0;
	return sign + whole + (fraction ? fraction + 1 : 0);
}

static bool bind_other_field(struct parser *parser, struct expr_node *node, struct excerpt typed)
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
	node->shown = unit_of_field(field, false);
	field_set_add(&parser->expression->fields, node->other_field);
	return true;
}

static bool bind_number(struct parser *parser, struct expr_node *node, struct excerpt typed)
{
	const struct field *field = field_of(parser, node);
	const size_t length = literal_length(node->text);
	const struct excerpt following = peek_bare(parser);
	AUTO(freep) char *detached = xstrndup(following.start, following.length);
	const char *symbol = node->text + length + strspn(node->text + length, BLANKS);
	AUTO(buffer_free) struct buffer fitting = { 0 };
	int64_t scale;

	if (length == 0)
		return bind_other_field(parser, node, typed);
	if (!*symbol && *detached && unit_scale(field->unit, detached)) {
		symbol = detached;
		advance(parser, following.length);
	}
	scale = unit_scale(field->unit, symbol);
	if (!scale)
		return fail(parser, typed, "'%.*s' is no unit of %s, which takes %s", QUOTED_LIMIT,
			    symbol, field->name, unit_list_symbols(&fitting, field->unit));
	if (parse_decimal_exact(node->text, scale, &node->literal) < 0)
		return fail(parser, typed, "this number is too large for %s", field->name);

	node->kind = EXPR_NUMBER;
	/* Whoever counts in bytes or kilobytes reads what -b prints. */
	node->shown = unit_of_field(field, scale <= MEBIBYTE >> 10);
	return true;
}

static bool bind_time(struct parser *parser, struct expr_node *node, struct excerpt typed)
{
	struct time_limit limit;

	if (!time_limit_parse(node->text, clock_wall(), &limit) || limit.elapsed)
		return fail(parser, typed, "'%.*s' is not a time such as 2025-03-01T14:30:00Z",
			    QUOTED(typed));
	node->kind = EXPR_NUMBER;
	node->literal.floor = limit.time;
	return true;
}

static bool bind_regex(struct parser *parser, struct expr_node *node, struct excerpt typed)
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

/* Turns the node's text, written at TYPED, into what the node's field is compared with. */
static bool bind_value(struct parser *parser, struct expr_node *node, struct excerpt typed)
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

	node->any_case = field->flags & ANY_CASE;
	if (text_equal(field->name, "pci") && pci_address_parse(node->text, &address)) {
		free(node->text);
		node->text = xstrdup(pci_address_format(canonical, &address));
	}
	return true;
}

static bool parse_field(struct parser *parser, size_t *id)
{
	const struct schema *schema = parser->expression->schema;
	const struct excerpt name = peek_name(parser);
	AUTO(freep) char *typed = xstrndup(name.start, name.length);
	const int found = schema_find(schema, typed);

	if (!isalpha((unsigned char)*typed) || excerpt_is(name, "and") || excerpt_is(name, "or"))
		return expected(parser, "a field");
	if (found < 0) {
		const char *nearest = schema_suggest(schema, typed);

		return fail(parser, name, "unknown field '%.*s'%s", QUOTED(name),
			    DID_YOU_MEAN(nearest, ""));
	}
	*id = (size_t)found;
	field_set_add(&parser->expression->fields, *id);
	advance(parser, name.length);
	return true;
}

static bool parse_operator(struct parser *parser, struct expr_node *node)
{
	const struct field *field = field_of(parser, node);
	struct excerpt typed = { parser->next, strspn(parser->next, OPERATOR_CHARACTERS) };
	size_t i = 0;

	if (typed.length == 0)
		typed = peek_name(parser);
	while (i < ARRAY_SIZE(comparators) && !excerpt_is(typed, comparators[i].text))
		i++;
	if (i == ARRAY_SIZE(comparators))
		return expected(parser, "one of = != < <= > >= ~ has is");

	node->kind = comparators[i].kind;
	node->outcomes = comparators[i].outcomes;
	if (node->kind == EXPR_HAS && field->type != TYPE_SET)
		return fail(parser, typed, "'has' is for sets such as throttle; for %s use %s",
			    field->name, field_is_text(field) ? "= or ~" : "=, < or >");
	if (node->kind == EXPR_REGEX && !field_is_text(field))
		return fail(parser, typed, "'~' is for text; for %s use =, < or >", field->name);
	if (node->kind == EXPR_TEXT && field->type == TYPE_SET) {
		if (!(node->outcomes & LESS) != !(node->outcomes & GREATER))
			return fail(parser, typed,
				    "%s is a set and has no order; use has or =", field->name);
		node->kind = EXPR_SET;
	}
	advance(parser, typed.length);
	return true;
}

/* A backslash means nothing, so that patterns keep theirs; a doubled quote stands for one. */
static bool parse_quoted(struct parser *parser, struct expr_node *node, struct excerpt *typed)
{
	const char quote = *parser->next;
	const char *from = parser->next + 1;
	char *to = node->text = xcalloc(strlen(parser->next), 1);

	for (; *from != quote || from[1] == quote; from += *from == quote ? 2 : 1) {
		if (!*from)
			return fail(parser, *typed, "this quote is never closed");
		*to++ = *from;
	}
	typed->length = (size_t)(from + 1 - typed->start);
	return true;
}

/* Leaves the value in the node's text, and its place in TYPED. */
static bool parse_value(struct parser *parser, struct expr_node *node, struct excerpt *typed)
{
	*typed = peek_bare(parser);
	if (*parser->next == '\'' || *parser->next == '"') {
		if (!parse_quoted(parser, node, typed))
			return false;
	} else if (typed->length == 0 || strchr(OPERATOR_CHARACTERS, *parser->next) ||
		   excerpt_is(*typed, "and") || excerpt_is(*typed, "or")) {
		return expected(parser, "a value");
	} else {
		node->text = xstrndup(typed->start, typed->length);
	}
	advance(parser, typed->length);
	return true;
}

static bool parse_comparison(struct parser *parser, struct expr_node *node)
{
	struct excerpt typed;
	size_t id = 0;

	if (!parse_field(parser, &id))
		return false;
	node->key = sort_key_of(parser->expression->schema, id);
	if (accept_word(parser, "is")) {
		node->kind = EXPR_MISSING;
		node->outcomes = accept_word(parser, "not") ? LESS | GREATER : EQUAL;
		return accept_word(parser, "missing") || expected(parser, "'missing' after 'is'");
	}
	return parse_operator(parser, node) && parse_value(parser, node, &typed) &&
	       bind_value(parser, node, typed);
}

static bool parse_chain(struct parser *parser, enum expr_kind kind, struct expr_node **out);
static bool parse_operand(struct parser *parser, struct expr_node **out);

static bool parse_parentheses(struct parser *parser, struct expr_node **out)
{
	const struct excerpt opening = { parser->next, 1 };

	advance(parser, 1);
	if (!parse_chain(parser, EXPR_OR, out))
		return false;
	if (!*parser->next)
		return fail(parser, opening, "this parenthesis is never closed");
	if (*parser->next != ')')
		return expected(parser, "'and', 'or' or ')'");
	advance(parser, 1);
	return true;
}

static bool parse_operand(struct parser *parser, struct expr_node **out)
{
	const struct excerpt start = { parser->next, 1 };
	const bool negated = accept_word(parser, "not");
	bool parsed;

	if (!negated && *parser->next != '(') {
		*out = add_node(parser, EXPR_TEXT);
		return parse_comparison(parser, *out);
	}
	if (++parser->depth > EXPRESSION_DEPTH_LIMIT)
		return fail(parser, start, "the expression is nested deeper than the limit of %d",
			    EXPRESSION_DEPTH_LIMIT);
	if (negated) {
		*out = add_node(parser, EXPR_NOT);
		parsed = parse_operand(parser, &(*out)->operands);
	} else {
		parsed = parse_parentheses(parser, out);
	}
	parser->depth--;
	return parsed;
}

/* The operands of one chain are siblings, so its length does not deepen the tree. */
static bool parse_chain(struct parser *parser, enum expr_kind kind, struct expr_node **out)
{
	struct expr_node *first = NULL;
	struct expr_node **link = &first;

	do {
		if (!(kind == EXPR_OR ? parse_chain(parser, EXPR_AND, link)
				      : parse_operand(parser, link)))
			return false;
		link = &(*link)->next;
	} while (accept_word(parser, kind == EXPR_OR ? "or" : "and"));

	*out = first;
	if (first->next) {
		*out = add_node(parser, kind);
		(*out)->operands = first;
	}
	return true;
}

static bool parse_whole(struct parser *parser)
{
	const struct excerpt excess = {
		parser->text + strnlen(parser->text, EXPRESSION_LENGTH_LIMIT), 1
	};

	if (*excess.start)
		return fail(parser, excess, "the expression is longer than the limit of %d bytes",
			    EXPRESSION_LENGTH_LIMIT);
	advance(parser, 0);
	if (!parse_chain(parser, EXPR_OR, &parser->expression->root))
		return false;
	return !*parser->next || expected(parser, "'and' or 'or'");
}

struct expression *expression_parse(const struct schema *schema, const char *text,
				    struct expression_fault *fault)
{
	struct expression *expression = xcalloc(1, sizeof(*expression));
	struct parser parser = {
		.text = text, .next = text, .expression = expression, .fault = fault
	};

	expression->schema = schema;
	if (parse_whole(&parser))
		return expression;
	expression_free(expression);
	return NULL;
}
