/* SPDX-License-Identifier: MIT */
#include "drivers/amdgpu/dpm.h"

#include <ctype.h>
#include <strings.h>

#include "drivers/common/pcie.h"
#include "model/unit.h"
#include "util/parse.h"
#include "util/text.h"

#define ROW_LIMIT 32
/* A row that gives only the current clock: "S:" in deep sleep, "F:", or no label at all. */
#define NO_LEVEL (-1)

struct row {
	int64_t level;
	int64_t number;
	int64_t width;
	bool marked;
};

struct rows {
	struct row at[ROW_LIMIT];
	size_t count;
};

/* Each take_*() moves *TEXT past blanks and what it names, and says whether that was there. */
static bool take_word(const char **text, const char *word)
{
	*text += strspn(*text, " \t");
	if (strncasecmp(*text, word, strlen(word)) != 0)
		return false;
	*text += strlen(word);
	return true;
}

static bool take_number(const char **text, int64_t scale, int64_t *number)
{
	*text += strspn(*text, " \t");
	return isdigit((unsigned char)**text) && parse_decimal(*text, scale, number, text) == 0;
}

/* "2100Mhz" */
static bool take_clock(const char **text, struct row *row)
{
	return take_number(text, MEGAHERTZ, &row->number) && take_word(text, "MHz");
}

/* "16.0GT/s, x16" */
static bool take_link(const char **text, struct row *row)
{
	return take_number(text, 10, &row->number) && take_word(text, "GT/s,") &&
	       take_word(text, "x") && take_number(text, 1, &row->width);
}

static int64_t take_label(const char **text)
{
	const char *start = *text;
	int64_t level = NO_LEVEL;

	if ((take_word(text, "S") || take_word(text, "F") || take_number(text, 1, &level)) &&
	    take_word(text, ":"))
		return level;
	*text = start;
	return NO_LEVEL;
}

static bool parse_rows(const char *text, bool (*take_body)(const char **, struct row *),
		       struct rows *rows)
{
	for (rows->count = 0; *(text += strspn(text, " \n")); rows->count++) {
		struct row row = { .level = take_label(&text) };
		size_t rest;

		if (rows->count == ROW_LIMIT || !take_body(&text, &row))
			return false;
		rest = strcspn(text, "\n");
		row.marked = memchr(text, '*', rest);
		rows->at[rows->count] = row;
		text += rest;
	}
	return true;
}

/* The row with the star. Several may have one, which is of use only if they agree. */
static const struct row *marked_row(const struct rows *rows)
{
	const struct row *marked = NULL;

	for (const struct row *row = rows->at; row < rows->at + rows->count; row++) {
		if (!row->marked)
			continue;
		if (marked && (marked->number != row->number || marked->width != row->width))
			return NULL;
		marked = row;
	}
	return marked;
}

/*
 * A fine-grained chip puts a row between its two limits, even if the clock in that row lies
 * outside them: the current one, or on an APU a fixed one.
 */
static bool is_between_limits(const struct rows *rows, const struct row *row)
{
	if (rows->count != 3 || row != &rows->at[1] || row->level != 1 || row[1].level != 2)
		return false;
	return row->marked || (row[-1].level == 0 && row[-1].number && row[1].number);
}

struct dpm_clock dpm_parse_clock(const char *text)
{
	const struct value invalid = value_missing(VALUE_INVALID);
	struct dpm_clock clock = { 0 };
	const struct row *marked;
	bool has_lowest = true;
	struct rows rows;

	if (!parse_rows(text, take_clock, &rows))
		return (struct dpm_clock){ invalid, invalid, invalid };
	marked = marked_row(&rows);
	if (marked)
		clock.current = value_number(marked->number);
	for (const struct row *row = rows.at; row < rows.at + rows.count; row++) {
		if (is_between_limits(&rows, row)) {
			has_lowest = row[-1].level == 0;
			continue;
		}
		/* A gated clock shows every level as 0. */
		if (row->level == NO_LEVEL || row->number == 0)
			continue;
		if (!value_ok(&clock.lowest) || row->number < clock.lowest.number)
			clock.lowest = value_number(row->number);
		if (row->number > clock.highest.number)
			clock.highest = value_number(row->number);
	}
	if (!has_lowest)
		clock.lowest = value_missing(VALUE_UNSUPPORTED);
	return clock;
}

struct dpm_link dpm_parse_link(const char *text)
{
	const struct value invalid = value_missing(VALUE_INVALID);
	struct dpm_link link = { 0 };
	const struct row *marked;
	struct rows rows;

	if (!parse_rows(text, take_link, &rows))
		return (struct dpm_link){ invalid, invalid, invalid, invalid, invalid };
	marked = marked_row(&rows);
	if (marked) {
		link.generation = pcie_generation(value_number(marked->number));
		link.width = pcie_lanes(value_number(marked->width));
	}
	if (rows.count > 0) {
		link.lowest_width = pcie_lanes(value_number(rows.at[0].width));
		link.top_generation = pcie_generation(value_number(rows.at[rows.count - 1].number));
		link.top_width = pcie_lanes(value_number(rows.at[rows.count - 1].width));
	}
	return link;
}
