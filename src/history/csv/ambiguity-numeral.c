/* SPDX-License-Identifier: MIT */
#include "history/csv/ambiguity-numeral.h"

#include <ctype.h>
#include <errno.h>
#include <strings.h>

#include "util/clock.h"
#include "util/parse.h"
#include "util/text.h"

#define DIGITS "0123456789"
#define MARKS ".,' "
#define EXPONENT_LIMIT 30
#define MINUS_SIGN "\u2212"

static char other_mark(char mark)
{
	return mark == '.' ? ',' : '.';
}

static void find_decimal_mark(struct written_number *written_number, bool has_exponent)
{
	const char *digits = written_number->digits;
	const char *last = NULL;

	for (const char *at = digits; *at; at++)
		if (*at == '.' || *at == ',')
			last = at;
	if (!last)
		return;

	const size_t leading = strspn(digits, DIGITS);

	if (strchr(digits, *last) != last)
		written_number->decimal = other_mark(*last);
	else if (digits + leading == last && leading >= 1 && leading <= 3 && *digits != '0' &&
		 strlen(last + 1) == 3 && !has_exponent)
		written_number->ambiguous = true;
	else
		written_number->decimal = *last;
}

bool written_number_scan(const char *text, struct written_number *written_number)
{
	const char *rest = text_after(text, "-") ?: text_after(text, MINUS_SIGN);
	size_t length = 0;
	bool has_exponent = false;

	*written_number = (struct written_number){ .negative = rest };
	text = rest ?: text + (*text == '+');
	while (isdigit((unsigned char)text[length]) ||
	       (text[length] && strchr(MARKS, text[length]) &&
		isdigit((unsigned char)text[length + 1])))
		length++;
	if (length == 0 || length >= sizeof(written_number->digits))
		return false;
	memcpy(written_number->digits, text, length);
	text += length;

	if (*text == 'e' || *text == 'E') {
		char *end;
		const long exponent = strtol(text + 1, &end, 10);

		if (end == text + 1 || exponent < -EXPONENT_LIMIT || exponent > EXPONENT_LIMIT)
			return false;
		written_number->exponent = exponent;
		has_exponent = true;
		text = end;
	}
	written_number->unit = text + strspn(text, " ");
	find_decimal_mark(written_number, has_exponent);
	return true;
}

/* Copies the bare digits. Returns how many come before the DECIMAL mark, or -1 if ill grouped. */
static int strip_marks(const char *digits, char decimal, char *bare)
{
	int whole = -1, count = 0;

	for (const char *at = digits; *at; at++) {
		if (isdigit((unsigned char)*at))
			bare[count++] = *at;
		else if (whole < 0 && *at == decimal)
			whole = count;
		else if (whole >= 0 || count == 0 || strspn(digits, DIGITS) > 3 ||
			 strspn(at + 1, DIGITS) != 3)
			return -1;
	}
	return whole < 0 ? count : whole;
}

int written_number_value(const struct written_number *written_number, char decimal, int64_t scale,
			 int64_t *number)
{
	/* The digits go between zeros, so that the exponent only has to move the point. */
	char text[1 + EXPONENT_LIMIT + sizeof(written_number->digits) + EXPONENT_LIMIT + 2];
	char *digits = text + 1 + EXPONENT_LIMIT;

	memset(text, '0', sizeof(text));

	const int whole =
		strip_marks(written_number->digits, written_number->decimal ?: decimal, digits);

	if (whole < 0)
		return -EINVAL;

	char *point = digits + whole + written_number->exponent;
	/* No stored unit is finer than a billionth of a written one. */
	const size_t decimals = MIN((size_t)(text + sizeof(text) - 2 - point), 12);

	memmove(point + 1, point, decimals);
	*point = '.';
	point[1 + decimals] = '\0';
	*text = written_number->negative ? '-' : '+';
	return parse_decimal(text, scale, number, NULL);
}

int64_t unit_symbol_scale(enum unit unit, const char *symbol)
{
	static const struct {
		enum unit unit;
		char symbol[8];
		int64_t scale;
	} others[] = {
		{ UNIT_BYTES, "B", 1 },
		{ UNIT_BYTES, "bytes", 1 },
		{ UNIT_BYTES, "KiB", 1024 },
		{ UNIT_BYTES, "GiB", 1024 * MEBIBYTE },
		{ UNIT_WATTS, "mW", WATT / 1000 },
		{ UNIT_WATTS, "kW", 1000 * WATT },
		{ UNIT_JOULES, "mJ", JOULE / 1000 },
		{ UNIT_JOULES, "kJ", 1000 * JOULE },
		{ UNIT_VOLTS, "mV", VOLT / 1000 },
		{ UNIT_CELSIUS, "\u00b0C", DEGREE },
		{ UNIT_CELSIUS, "\260C", DEGREE }, /* in Windows-1252 */
		{ UNIT_HERTZ, "GHz", 1000 * MEGAHERTZ },
		{ UNIT_SECONDS, "ms", MILLISECOND },
	};
	const struct unit_info *usual = unit_info(unit, false);

	if (strcasecmp(symbol, usual->symbol) == 0)
		return usual->scale;
	for (size_t i = 0; i < ARRAY_SIZE(others); i++)
		if (others[i].unit == unit && strcasecmp(symbol, others[i].symbol) == 0)
			return others[i].scale;
	return 0;
}
