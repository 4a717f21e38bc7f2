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

int parse_decimal(const char *text, int64_t scale, int64_t *number, const char **rest)
{
	const bool negative = *text == '-';
	int64_t total = 0;
	double fraction = 0, divisor = 1;
	bool overflow = false, any_digit = false;

	text += negative || *text == '+';
	for (; isdigit((unsigned char)*text); text++, any_digit = true)
		overflow |= __builtin_mul_overflow(total, 10, &total) ||
			    __builtin_add_overflow(total, *text - '0', &total);
	if (*text == '.' && (any_digit || isdigit((unsigned char)text[1]))) {
		for (text++; isdigit((unsigned char)*text); text++, any_digit = true) {
			if (divisor > 1e14)
				continue;
			fraction = fraction * 10 + (*text - '0');
			divisor *= 10;
		}
	}
	if (!any_digit)
		return -EINVAL;
	if (overflow || __builtin_mul_overflow(total, scale, &total) ||
	    __builtin_add_overflow(total, (int64_t)(fraction * scale / divisor + 0.5), &total))
		return -ERANGE;
	*number = negative ? -total : total;
	if (rest)
		*rest = text;
	return 0;
}

int parse_duration(const char *text, int64_t bare_unit, int64_t *duration)
{
	const struct {
		char suffix[4];
		int64_t length;
	} units[] = { { "", bare_unit }, { "ms", MILLISECOND }, { "s", SECOND },
		      { "m", MINUTE },	 { "h", HOUR },		{ "d", DAY } };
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
