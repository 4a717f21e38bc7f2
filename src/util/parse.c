/* SPDX-License-Identifier: MIT */
#include "util/parse.h"

#include <ctype.h>
#include <errno.h>

#include "util/clock.h"
#include "util/text.h"

static const char *skip_blanks(const char *text)
{
	while (isspace((unsigned char)*text))
		text++;
	return text;
}

static int check_whole(const char *text, const char *end)
{
	if (end == text || *skip_blanks(end))
		return -EINVAL;
	return errno == ERANGE ? -ERANGE : 0;
}

int parse_int(const char *text, int64_t *number)
{
	char *end;

	errno = 0;
	const int64_t parsed = strtoll(text, &end, 10);
	const int error = check_whole(text, end);
	if (!error)
		*number = parsed;
	return error;
}

int parse_hex(const char *text, uint64_t *number)
{
	char *end;

	if (!isxdigit((unsigned char)*skip_blanks(text)))
		return -EINVAL;
	errno = 0;
	const uint64_t parsed = strtoull(text, &end, 16);
	const int error = check_whole(text, end);
	if (!error)
		*number = parsed;
	return error;
}

/* A decimal times a scale: its sign, its whole part, and what rounding needs of its fraction. */
struct scaled {
	bool negative;
	int64_t whole;
	bool has_fraction;
	bool has_half; /* or more */
	const char *end;
};

static int scale_decimal(const char *text, int64_t scale, struct scaled *out)
{
	const char *digits = text + (*text == '-' || *text == '+'), *point = digits;
	int64_t whole = 0, carry = 0;
	bool overflow = false;

	for (; isdigit((unsigned char)*point); point++)
		overflow |= __builtin_mul_overflow(whole, 10, &whole) ||
			    __builtin_add_overflow(whole, *point - '0', &whole);

	const size_t n_decimals = *point == '.' ? strspn(point + 1, "0123456789") : 0;
	if (point == digits && !n_decimals)
		return -EINVAL;
	*out = (struct scaled){ .negative = *text == '-',
				.end = point + (*point == '.') + n_decimals };

	/* Long multiplication from the last digit, so that any number of digits is exact. */
	for (size_t i = n_decimals; i > 0; i--) {
		const int64_t product = (point[i] - '0') * scale + carry;

		carry = product / 10;
		out->has_fraction |= product % 10 != 0;
		out->has_half = product % 10 >= 5;
	}
	overflow |= __builtin_mul_overflow(whole, scale, &whole) ||
		    __builtin_add_overflow(whole, carry, &out->whole);
	return overflow ? -ERANGE : 0;
}

int parse_decimal(const char *text, int64_t scale, int64_t *number, const char **rest)
{
	struct scaled scaled;
	const int error = scale_decimal(text, scale, &scaled);

	if (error)
		return error;
	if (__builtin_add_overflow(scaled.whole, (int)scaled.has_half, &scaled.whole))
		return -ERANGE;
	*number = scaled.negative ? -scaled.whole : scaled.whole;
	if (rest)
		*rest = scaled.end;
	return 0;
}

int parse_decimal_exact(const char *text, int64_t scale, struct decimal *decimal)
{
	struct scaled scaled;
	const int error = scale_decimal(text, scale, &scaled);

	if (error)
		return error;
	decimal->floor = scaled.negative ? -scaled.whole - scaled.has_fraction : scaled.whole;
	decimal->above_floor = scaled.has_fraction;
	return 0;
}

int parse_duration(const char *text, int64_t bare_unit, int64_t *duration)
{
	const struct {
		const char *suffix;
		int64_t length;
	} units[] = { { "", bare_unit }, { "ms", MILLISECOND }, { "s", SECOND }, { "m", MINUTE },
		      { "h", HOUR },	 { "d", DAY },		{ "w", 7 * DAY } };
	const char *suffix = text + strspn(text, "0123456789.");

	for (size_t i = 0; i < ARRAY_SIZE(units); i++) {
		const char *rest;
		int64_t parsed;

		if (!units[i].length || !text_equal(suffix, units[i].suffix))
			continue;
		const int error = parse_decimal(text, units[i].length, &parsed, &rest);
		if (error || rest != suffix)
			return error ?: -EINVAL;
		*duration = parsed;
		return 0;
	}
	return -EINVAL;
}

int parse_numbered_name(const char *name, const char *prefix)
{
	const char *digits = text_after(name, prefix);
	int64_t number = -1;

	if (!digits || digits[strspn(digits, "0123456789")] || parse_int(digits, &number) < 0 ||
	    number > INT32_MAX)
		return -1;
	return number;
}
