/* SPDX-License-Identifier: MIT */
/* What a person is told about an expression. */
#include "model/field-traits.h"
#include "select/parser-tree.h"
#include "util/alloc.h"
#include "util/message.h"

/* Bytes shown on either side of a fault, so that the line does not wrap away from its caret. */
#define CONTEXT_BEFORE 44
#define CONTEXT_AFTER 24

static bool continues_character(char c)
{
	return ((unsigned char)c & 0xc0) == 0x80;
}

static size_t character_start(const char *text, size_t offset)
{
	while (offset > 0 && continues_character(text[offset]))
		offset--;
	return offset;
}

/* Appends TEXT[FROM..TO) as it will be shown, and returns how many characters that is. */
static size_t add_excerpt(struct buffer *line, const char *text, size_t from, size_t to)
{
	const size_t start = line->length;
	size_t n_characters = 0;

	text_sanitize(line, text + from, to - from);
	for (size_t i = start; i < line->length; i++)
		n_characters += !continues_character(line->data[i]);
	return n_characters;
}

static _Noreturn void die_of_fault(const char *text, const struct expression_fault *fault)
{
	const size_t length = strlen(text);
	const size_t at = character_start(text, fault->offset);
	const size_t from = character_start(text, at - MIN(at, CONTEXT_BEFORE));
	const size_t to = character_start(text, MIN(length, from + CONTEXT_BEFORE + CONTEXT_AFTER));
	struct buffer line = { 0 };
	size_t column;

	buffer_add_text(&line, from > 0 ? "..." : "");
	column = line.length;
	column += add_excerpt(&line, text, from, at);
	add_excerpt(&line, text, at, MAX(at, to));
	buffer_add_text(&line, to < length ? "..." : "");

	message("%s", fault->text);
	message("  %s", buffer_text(&line));
	buffer_free(&line);
	die(STATUS_USAGE, "  %*s^", (int)column, "");
}

/* "not throttle has thermals" would pass every check. It is no error, since the sets may grow. */
static void warn_of_strange_words(const struct field *field, const char *text)
{
	const char *words = traits_of(field->name)->words;
	AUTO(freep) char *copy = xstrdup(text);

	for (char *rest = copy; rest && *words;) {
		struct suggestion nearest = { .word = strsep(&rest, "+") };

		if (words_include(words, nearest.word))
			continue;
		words_offer(words, &nearest);
		message_once("%s is never '%s'; did you mean '%s'?", field->name, nearest.word,
			     nearest.best);
	}
}

struct expression *expression_require(const struct schema *schema, const char *text)
{
	struct expression_fault fault;
	struct expression *expression = expression_parse(schema, text, &fault);

	if (!expression)
		die_of_fault(text, &fault);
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
