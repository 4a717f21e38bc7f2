/* SPDX-License-Identifier: MIT */
#include "doctor/prose.h"

#include <inttypes.h>

#include "doctor/doctor.h"
#include "format/line.h"
#include "util/text.h"

#define WIDEST 100
#define NARROWEST 20

static const struct section {
	const char *result;
	const char *title;
	const char *colour;
} sections[] = {
	{ "fault", "Faults", STYLE_RED },
	{ "warning", "Warnings", STYLE_YELLOW },
	{ "unknown", "Not known", STYLE_BOLD },
	{ "ok", "Limits of the hardware or its driver", STYLE_BOLD },
};

/* Of the checks that pass, these two still have something to tell. */
static bool is_told(const struct value *row)
{
	return !value_text_is(&row[DOCTOR_RESULT], "ok") ||
	       value_text_is(&row[DOCTOR_CHECK], "health") ||
	       value_text_is(&row[DOCTOR_CHECK], "fields");
}

static bool says_the_same(const struct value *a, const struct value *b)
{
	return text_equal(a[DOCTOR_RESULT].text, b[DOCTOR_RESULT].text) &&
	       text_equal(a[DOCTOR_FINDING].text, b[DOCTOR_FINDING].text) &&
	       (value_ok(&a[DOCTOR_REMEDY])
			? value_text_is(&b[DOCTOR_REMEDY], a[DOCTOR_REMEDY].text)
			: !value_ok(&b[DOCTOR_REMEDY]));
}

static bool is_repeat(const struct table *findings, size_t place)
{
	for (size_t r = 0; r < place; r++)
		if (says_the_same(table_row(findings, r), table_row(findings, place)))
			return true;
	return false;
}

static void add_once(struct buffer *list, const char *word)
{
	if (!text_has_word(buffer_text(list), ", ", word))
		buffer_printf(list, "%s%s", list->length ? ", " : "", word);
}

static void print_paragraph(struct line *line, size_t indent, const char *text, const char *colour)
{
	const size_t room = MAX(MIN(line->terminal->width, WIDEST), NARROWEST) - indent;
	struct styled_text part;

	for (size_t n = 0; (part = wrapped_line(styled(text, colour), room, n)).length; n++) {
		line_put(line, indent, part);
		line_end(line);
	}
}

static void print_finding(struct line *line, const struct table *findings, const struct value *row)
{
	AUTO(buffer_free) struct buffer gpus = { 0 }, checks = { 0 }, text = { 0 };

	for (size_t r = 0; r < findings->n_rows; r++) {
		const struct value *other = table_row(findings, r);

		if (!says_the_same(row, other))
			continue;
		add_once(&checks, other[DOCTOR_CHECK].text);
		if (value_ok(&other[DOCTOR_INDEX]))
			add_once(&gpus, PATHF("%" PRId64, other[DOCTOR_INDEX].number));
	}
	if (gpus.length)
		buffer_printf(&text, "GPU%s %s", strchr(gpus.data, ',') ? "s" : "", gpus.data);
	else
		buffer_add_text(&text, "This machine");
	buffer_printf(&text, " (%s): %s.", checks.data, row[DOCTOR_FINDING].text);
	print_paragraph(line, 2, text.data, NULL);
	/* A remedy often ends in a command, which a full stop would spoil. */
	if (value_ok(&row[DOCTOR_REMEDY]))
		print_paragraph(line, 4, PATHF("What to do: %s", row[DOCTOR_REMEDY].text), NULL);
}

static size_t count_results(const struct table *findings, const char *result)
{
	size_t count = 0;

	for (size_t r = 0; r < findings->n_rows; r++)
		count += value_text_is(&table_row(findings, r)[DOCTOR_RESULT], result) &&
			 is_told(table_row(findings, r)) && !is_repeat(findings, r);
	return count;
}

static void print_verdict(struct line *line, const struct table *findings)
{
	const size_t faults = count_results(findings, "fault");
	const size_t warnings = count_results(findings, "warning");
	const char *counted = PATHF("%zu warning%s", warnings, warnings == 1 ? "" : "s");

	print_paragraph(line, 0,
			PATHF("Found %s fault%s%s%s.", faults ? PATHF("%zu", faults) : "no",
			      faults > 1 ? "s" : "",
			      !warnings ? ""
			      : faults	? " and "
					: ", but ",
			      warnings ? counted : ""),
			STYLE_BOLD);
}

/* A check that passed on one GPU and not on another is left out. */
static void print_passed(struct line *line, const struct table *findings)
{
	AUTO(buffer_free) struct buffer told = { 0 }, passed = { 0 };

	for (size_t r = 0; r < findings->n_rows; r++)
		if (is_told(table_row(findings, r)))
			add_once(&told, table_row(findings, r)[DOCTOR_CHECK].text);
	for (size_t r = 0; r < findings->n_rows; r++)
		if (!text_has_word(buffer_text(&told), ", ",
				   table_row(findings, r)[DOCTOR_CHECK].text))
			add_once(&passed, table_row(findings, r)[DOCTOR_CHECK].text);
	if (!passed.length)
		return;
	line_end(line);
	print_paragraph(line, 0,
			PATHF("These checks passed: %s. 'gpuq doctor -f table' shows them all.",
			      passed.data),
			STYLE_DIM);
}

void prose_print(struct buffer *out, const struct table *findings, const struct terminal *terminal)
{
	struct line line = { .terminal = terminal, .out = out };

	print_verdict(&line, findings);
	for (const struct section *s = sections; s < sections + ARRAY_SIZE(sections); s++) {
		if (!count_results(findings, s->result))
			continue;
		line_end(&line);
		print_paragraph(&line, 0, s->title, s->colour);
		for (size_t r = 0; r < findings->n_rows; r++) {
			const struct value *row = table_row(findings, r);

			if (value_text_is(&row[DOCTOR_RESULT], s->result) && is_told(row) &&
			    !is_repeat(findings, r))
				print_finding(&line, findings, row);
		}
	}
	print_passed(&line, findings);
}
