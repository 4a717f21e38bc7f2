/* SPDX-License-Identifier: MIT */
#include "format/template.h"

#include <ctype.h>
#include <fnmatch.h>

#include "util/alloc.h"
#include "util/message.h"
#include "util/text.h"

#define AS_JSON "|json"
#define ROUNDED "|round"
#define OR_ELSE ":-"

/* Literal text, and the field that follows it. */
struct piece {
	struct buffer text;
	int field; /* -1 in the last piece */
	bool as_json;
	bool is_rounded;
	struct buffer fallback; /* for a missing value, as it is printed */
};

struct template
{
	struct piece *pieces;
	size_t count, capacity;
};

struct parser {
	const struct schema *schema;
	const char *text;
	struct template_fault *fault;
};

static const char *fail(const struct parser *parser, const char *at, const char *reason)
{
	parser->fault->offset = at - parser->text;
	buffer_add_text(&parser->fault->reason, reason);
	return NULL;
}

/* The TEXT of {x:-TEXT|json} becomes a JSON string, while that of {x|json:-TEXT} stays as it is. */
static void set_fallback(struct piece *piece, const char *text, size_t length)
{
	static const struct field any_text = { .name = "a template's text", .type = TYPE_TEXT };
	const size_t before = length - MIN(length, strlen(AS_JSON));
	AUTO(buffer_free) struct buffer clean = { 0 };

	if (!text_after(text + before, AS_JSON "}")) {
		buffer_add(&piece->fallback, text, length);
		return;
	}
	piece->as_json = true;
	text_sanitize(&clean, text, before);

	const struct value value = value_text(buffer_text(&clean));
	format_add_json(&piece->fallback, &(struct printer){ 0 }, &any_text, &value);
}

/* Steps over FILTER, if that is the whole word at *AT. */
static bool take_filter(const char **at, const char *filter)
{
	const char *after = text_after(*at, filter);

	if (!after || isalnum((unsigned char)*after))
		return false;
	*at = after;
	return true;
}

/* Reads the field whose { is at OPEN. Returns what follows its }, or NULL. */
static const char *parse_field(const struct parser *parser, const char *open, struct piece *piece)
{
	const char *at = open + 1, *close = at + strcspn(at, "{}");
	const size_t length =
		strspn(at, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._");
	AUTO(freep) char *name = xstrndup(at, length);

	if (!length)
		return fail(parser, at, "expected the name of a field; write {{ for a brace");
	if (*close != '}')
		return fail(parser, open, "this { is never closed; write {{ for a brace");
	piece->field = schema_find(parser->schema, name);
	if (piece->field < 0) {
		schema_explain_unknown(&parser->fault->reason, parser->schema, name);
		return fail(parser, at, "");
	}

	at += length;
	piece->is_rounded = take_filter(&at, ROUNDED);

	const struct field *field = &parser->schema->fields[piece->field];
	if (piece->is_rounded && (field_is_text(field) || field->type == TYPE_TIME))
		return fail(parser, open + 1, "only a number can be rounded");
	piece->as_json = take_filter(&at, AS_JSON);
	const char *late = strstr(at, ROUNDED);
	if (text_after(at, OR_ELSE) && late && late < close)
		return fail(parser, late, "|round goes before :-TEXT");
	if (at == close)
		buffer_add_text(&piece->fallback, piece->as_json ? "null" : "-");
	else if (text_after(at, OR_ELSE))
		set_fallback(piece, at + strlen(OR_ELSE), close - at - strlen(OR_ELSE));
	else if (*at == '|')
		return fail(parser, at + 1, "the filters are round and json, in that order");
	else
		return fail(parser, at,
			    "expected }, :-TEXT, |round or |json after the name of a field");
	return close + 1;
}

static struct piece *add_piece(struct template *template)
{
	template->pieces = xreserve(template->pieces, &template->capacity, template->count + 1,
				    sizeof(*template->pieces));
	template->pieces[template->count] = (struct piece){ .field = -1 };
	return &template->pieces[template->count++];
}

struct template *template_parse(const struct schema *schema, const char *text,
				struct template_fault *fault)
{
	const struct parser parser = { schema, text, fault };
	struct template *template = xcalloc(1, sizeof(*template));
	struct piece *piece = add_piece(template);

	while (text && *text) {
		const bool is_brace = *text == '{' || *text == '}';

		if (!is_brace || text[1] == *text) {
			buffer_add_char(&piece->text, *text);
			text += 1 + is_brace;
		} else if (*text == '}') {
			text = fail(&parser, text, "this } closes nothing; write }} for a brace");
		} else {
			text = parse_field(&parser, text, piece);
			piece = add_piece(template);
		}
	}
	if (text)
		return template;
	template_free(template);
	return NULL;
}

static void add_rounded(struct buffer *out, const struct unit_info *unit, int64_t number)
{
	struct unit_info whole = *unit;
	char text[NUMBER_SIZE];

	whole.decimals = 0;
	buffer_add(out, text, unit_format(text, &whole, number));
}

void template_print(const struct template *template, const struct printer *printer,
		    const struct value *row, struct buffer *out)
{
	char scratch[CELL_SIZE];

	for (const struct piece *piece = template->pieces;; piece++) {
		buffer_add_text(out, buffer_text(&piece->text));
		if (piece->field < 0)
			break;

		const struct field *field = &printer->schema->fields[piece->field];
		const struct value *value = &row[piece->field];
		if (!value_ok(value))
			buffer_add_text(out, buffer_text(&piece->fallback));
		else if (piece->is_rounded)
			add_rounded(out, unit_of_field(field, printer->exact_bytes), value->number);
		else if (piece->as_json)
			format_add_json(out, printer, field, value);
		else
			buffer_add_text(out, printer_cell(printer, field, value, scratch));
	}
	buffer_add_char(out, '\n');
}

void template_free(struct template *template)
{
	for (size_t i = 0; i < template->count; i++) {
		buffer_free(&template->pieces[i].text);
		buffer_free(&template->pieces[i].fallback);
	}
	free(template->pieces);
	free(template);
}

static void choose_named_fields(struct printer *printer)
{
	static struct template_fault fault;
	struct template *template = template_parse(printer->schema, printer->template, &fault);

	if (!template)
		die_at(printer->template, fault.offset, fault.reason.data);
	printer->state = template;
	columns_free(&printer->columns);
	for (size_t i = 0; i + 1 < template->count; i++)
		columns_add(&printer->columns, template->pieces[i].field);
	printer->columns.named = printer->columns.fields;
}

static void close_template(struct printer *printer)
{
	template_free(printer->state);
}

static void print_rows(struct printer *printer, const struct table *table, struct buffer *out)
{
	for (size_t r = 0; r < table->n_rows; r++)
		template_print(printer->state, printer, table_row(table, r), out);
}

static char *drop_blanks(char *text)
{
	char *kept = text;

	for (const char *c = text; (*kept = *c); c++)
		kept += !isspace((unsigned char)*c);
	return text;
}

/*
 * A log is this template's if its first line has the literal text, with anything for the fields.
 * Blanks do not count, since LINE has lost any that stood beside an empty value at its ends.
 */
static enum log_match match_log(const struct printer *printer, const char *line)
{
	const struct template *template = printer->state;
	AUTO(buffer_free) struct buffer pattern = { 0 };
	AUTO(freep) char *copy = xstrdup(line);

	for (size_t i = 0; i < template->count; i++) {
		buffer_add_text(&pattern, i ? "*" : "");
		format_add_escaped(&pattern, buffer_text(&template->pieces[i].text), "*?[\\");
	}

	char *first = text_trim(pattern.data);
	first[strcspn(first, "\n")] = '\0';
	return fnmatch(drop_blanks(first), drop_blanks(copy), 0) == 0 ? LOG_SAME : LOG_OTHER;
}

const struct format template_format = {
	.name = "template",
	.help = "Text with fields in braces, printed once a row",
	.defaults = choose_named_fields,
	.close = close_template,
	.rows = print_rows,
	.match = match_log,
};
