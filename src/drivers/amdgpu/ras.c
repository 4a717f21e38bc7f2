/* SPDX-License-Identifier: MIT */
#include "drivers/amdgpu/ras.h"

#include <ctype.h>

#include "util/parse.h"
#include "util/text.h"

static struct value count_after(const char *text, const char *key)
{
	const char *digits = strstr(text, key);
	int64_t count;

	if (!digits)
		return value_missing(VALUE_INVALID);
	digits += strlen(key);
	if (!isdigit((unsigned char)*digits) || parse_decimal(digits, 1, &count, &digits) < 0 ||
	    (*digits && *digits != '\n'))
		return value_missing(VALUE_INVALID);
	return value_number(count);
}

struct ras_counts ras_parse_counts(const char *text)
{
	struct ras_counts counts = { count_after(text, "ce: "), count_after(text, "ue: ") };

	if (value_ok(&counts.uncorrected) && strstr(text, "de: ")) {
		const struct value deferred = count_after(text, "de: ");

		if (!value_ok(&deferred) ||
		    __builtin_add_overflow(counts.uncorrected.number, deferred.number,
					   &counts.uncorrected.number))
			counts.uncorrected = value_missing(VALUE_INVALID);
	}
	return counts;
}

struct ras_pages ras_parse_pages(const char *text)
{
	const struct value invalid = value_missing(VALUE_INVALID);
	struct ras_pages pages = { value_number(0), value_number(0), value_number(0) };

	while (*(text += strspn(text, "\n"))) {
		const char *end = strchrnul(text, '\n');

		if (!text_after(text, "0x") || !strchr("RPF", end[-1]) || end[-2] != ' ')
			return (struct ras_pages){ invalid, invalid, invalid };
		if (end[-1] == 'P')
			pages.pending = value_number(1);
		if (end[-1] == 'F')
			pages.failed = value_number(1);
		else
			pages.count.number++;
		text = end;
	}
	return pages;
}
