/* SPDX-License-Identifier: MIT */
#include "select/parser-literal.h"

#include <ctype.h>
#include <strings.h>

#include "util/clock.h"
#include "util/text.h"

#define DIGITS "0123456789"
#define KILO INT64_C(1000)

static const struct symbol {
	char text[4];
	enum unit unit;
	int64_t scale;
	bool unlisted; /* another spelling of a listed one */
} symbols[] = {
	{ "%", UNIT_PERCENT, PERCENT, false },
	{ "B", UNIT_BYTES, 1, false },
	{ "KiB", UNIT_BYTES, MEBIBYTE >> 10, false },
	{ "MiB", UNIT_BYTES, MEBIBYTE, false },
	{ "GiB", UNIT_BYTES, MEBIBYTE << 10, false },
	{ "TiB", UNIT_BYTES, MEBIBYTE << 20, false },
	{ "K", UNIT_BYTES, MEBIBYTE >> 10, true },
	{ "M", UNIT_BYTES, MEBIBYTE, true },
	{ "G", UNIT_BYTES, MEBIBYTE << 10, true },
	{ "T", UNIT_BYTES, MEBIBYTE << 20, true },
	{ "kB", UNIT_BYTES, KILO, false },
	{ "MB", UNIT_BYTES, INT64_C(1000000), false },
	{ "GB", UNIT_BYTES, INT64_C(1000000000), false },
	{ "TB", UNIT_BYTES, INT64_C(1000000000000), false },
	{ "mW", UNIT_WATTS, WATT / KILO, false },
	{ "W", UNIT_WATTS, WATT, false },
	{ "kW", UNIT_WATTS, 1000 * WATT, false },
	{ "mJ", UNIT_JOULES, JOULE / KILO, false },
	{ "J", UNIT_JOULES, JOULE, false },
	{ "kJ", UNIT_JOULES, 1000 * JOULE, false },
	{ "MJ", UNIT_JOULES, 1000000 * JOULE, false },
	{ "Wh", UNIT_JOULES, 3600 * JOULE, false },
	{ "kWh", UNIT_JOULES, 3600000 * JOULE, false },
	{ "mV", UNIT_VOLTS, VOLT / KILO, false },
	{ "V", UNIT_VOLTS, VOLT, false },
	{ "C", UNIT_CELSIUS, DEGREE, false },
	{ "°C", UNIT_CELSIUS, DEGREE, true },
	{ "Hz", UNIT_HERTZ, 1, false },
	{ "kHz", UNIT_HERTZ, KILO, false },
	{ "MHz", UNIT_HERTZ, MEGAHERTZ, false },
	{ "GHz", UNIT_HERTZ, 1000 * MEGAHERTZ, false },
	{ "rpm", UNIT_RPM, 1, false },
	{ "ms", UNIT_SECONDS, MILLISECOND, false },
	{ "s", UNIT_SECONDS, SECOND, false },
	{ "m", UNIT_SECONDS, MINUTE, false },
	{ "h", UNIT_SECONDS, HOUR, false },
	{ "d", UNIT_SECONDS, DAY, false },
};

size_t literal_length(const char *text)
{
	const size_t sign = *text == '-' || *text == '+';
	const size_t whole = strspn(text + sign, DIGITS);
	const size_t fraction =
		text[sign + whole] == '.' ? strspn(text + sign + whole + 1, DIGITS) : 0;

	if (whole + fraction == 0)
		return 0;
	return sign + whole + (fraction ? fraction + 1 : 0);
}

/* Letter case is free, except where it tells milli from mega. */
static bool symbol_matches(const struct symbol *symbol, const char *typed)
{
	const bool electric = symbol->unit == UNIT_WATTS || symbol->unit == UNIT_JOULES ||
			      symbol->unit == UNIT_VOLTS;

	if (electric && tolower((unsigned char)*typed) == 'm' && *typed != *symbol->text)
		return false;
	return strcasecmp(symbol->text, typed) == 0;
}

int64_t literal_scale(enum unit unit, const char *symbol)
{
	if (!*symbol)
		return unit_info(unit, false)->scale;
	for (size_t i = 0; i < ARRAY_SIZE(symbols); i++)
		if (symbols[i].unit == unit && symbol_matches(&symbols[i], symbol))
			return symbols[i].scale;
	return 0;
}

const char *literal_symbols(char text[LITERAL_SYMBOLS_SIZE], enum unit unit)
{
	AUTO(buffer_free) struct buffer list = { 0 };

	for (size_t i = 0; i < ARRAY_SIZE(symbols); i++)
		if (symbols[i].unit == unit && !symbols[i].unlisted)
			buffer_printf(&list, "%s%s", list.length ? ", " : "", symbols[i].text);
	text_copy(text, LITERAL_SYMBOLS_SIZE, list.length ? buffer_text(&list) : "no unit");
	return text;
}

/* Long multiplication from the last digit, so that any number of digits is exact. */
static struct literal scale_fraction(const char *digits, int64_t scale)
{
	struct literal fraction = { 0 };

	for (size_t i = strspn(digits, DIGITS); i-- > 0;) {
		const int64_t product = (digits[i] - '0') * scale + fraction.floor;

		fraction.floor = product / 10;
		fraction.above_floor |= product % 10 != 0;
	}
	return fraction;
}

bool literal_parse_number(const char *text, int64_t scale, struct literal *literal)
{
	const bool negative = *text == '-';
	struct literal result = { 0 };
	int64_t whole = 0;

	for (text += negative || *text == '+'; isdigit((unsigned char)*text); text++)
		if (__builtin_mul_overflow(whole, 10, &whole) ||
		    __builtin_add_overflow(whole, (*text - '0') * scale, &whole))
			return false;
	if (*text == '.')
		result = scale_fraction(text + 1, scale);
	if (__builtin_add_overflow(result.floor, whole, &result.floor))
		return false;
	if (negative)
		result.floor = -result.floor - result.above_floor;
	*literal = result;
	return true;
}

int literal_compare(int64_t number, const struct literal *literal)
{
	if (number == literal->floor)
		return literal->above_floor ? -1 : 0;
	return number < literal->floor ? -1 : 1;
}
