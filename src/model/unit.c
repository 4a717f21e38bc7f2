/* SPDX-License-Identifier: MIT */
#include "model/unit.h"

#include <ctype.h>
#include <strings.h>

#include "model/field.h"
#include "util/clock.h"

#define KILO INT64_C(1000)

/* A range is wide enough for any real GPU, and too narrow for all-ones, which mean "no value". */
static const struct unit_row {
	const char *stored_name;
	struct unit_info shown;
	struct unit_info metric;
	int64_t lowest, highest;
} units[UNIT_COUNT] = {
	[UNIT_NONE] = { "integer",
			{ "", 1, .decimals = 0 },
			{ "", 1, 0, .drops_zeros = true },
			0,
			INT64_MAX },
	[UNIT_PERCENT] = { "millipercent",
			   { "%", PERCENT, 1, .drops_zeros = true },
			   { "_ratio", 100 * PERCENT, 5, .drops_zeros = true },
			   0,
			   100 * PERCENT },
	[UNIT_BYTES] = { "bytes",
			 { "MiB", MEBIBYTE, .rounds_up = true },
			 { "_bytes", 1, 0, .drops_zeros = true },
			 0,
			 (INT64_C(1) << 48) - 1 },
	[UNIT_WATTS] = { "microwatts",
			 { "W", WATT, .decimals = 2 },
			 { "_watts", WATT, 6, .drops_zeros = true },
			 0,
			 4000 * WATT - 1 },
	[UNIT_JOULES] = { "microjoules",
			  { "J", JOULE, .decimals = 3 },
			  { "_joules", JOULE, 6, .drops_zeros = true },
			  0,
			  INT64_MAX },
	[UNIT_VOLTS] = { "millivolts",
			 { "V", VOLT, .decimals = 3 },
			 { "_volts", VOLT, 3, .drops_zeros = true },
			 0,
			 15 * VOLT },
	[UNIT_CELSIUS] = { "millicelsius",
			   { "C", DEGREE, 1, .drops_zeros = true },
			   { "_celsius", DEGREE, 3, .drops_zeros = true },
			   -200 * DEGREE,
			   200 * DEGREE },
	[UNIT_HERTZ] = { "hertz",
			 { "MHz", MEGAHERTZ, .decimals = 0 },
			 { "_hertz", 1, 0, .drops_zeros = true },
			 0,
			 50000 * MEGAHERTZ },
	[UNIT_RPM] = { "rpm",
		       { "RPM", 1, .decimals = 0 },
		       { "_rpm", 1, 0, .drops_zeros = true },
		       0,
		       50000 },
	[UNIT_TRAFFIC] = { "bytes/s",
			   { "MB/s", MEGABYTE, 1, .drops_zeros = true },
			   { "_bytes_per_second", 1, 0, .drops_zeros = true },
			   0,
			   100000 * GIGABYTE },
	[UNIT_BANDWIDTH] = { "bytes/s",
			     { "GB/s", GIGABYTE, 3, .drops_zeros = true },
			     { "_bytes_per_second", 1, 0, .drops_zeros = true },
			     0,
			     100000 * GIGABYTE },
	[UNIT_SECONDS] = { "microseconds",
			   { "s", SECOND, .decimals = 3 },
			   { "_seconds", SECOND, 6, .drops_zeros = true },
			   0,
			   INT64_MAX },
};

/* Messages name only the listed symbols. Expressions do not take those that are only in logs. */
enum symbol_use { LISTED, UNLISTED, IN_LOGS };

static const struct symbol {
	const char *text;
	enum unit unit;
	int64_t scale;
	enum symbol_use use;
} symbols[] = {
	{ "%", UNIT_PERCENT, PERCENT, LISTED },
	{ "B", UNIT_BYTES, 1, LISTED },
	{ "bytes", UNIT_BYTES, 1, IN_LOGS },
	{ "KiB", UNIT_BYTES, MEBIBYTE >> 10, LISTED },
	{ "MiB", UNIT_BYTES, MEBIBYTE, LISTED },
	{ "GiB", UNIT_BYTES, MEBIBYTE << 10, LISTED },
	{ "TiB", UNIT_BYTES, MEBIBYTE << 20, LISTED },
	{ "K", UNIT_BYTES, MEBIBYTE >> 10, UNLISTED },
	{ "M", UNIT_BYTES, MEBIBYTE, UNLISTED },
	{ "G", UNIT_BYTES, MEBIBYTE << 10, UNLISTED },
	{ "T", UNIT_BYTES, MEBIBYTE << 20, UNLISTED },
	{ "kB", UNIT_BYTES, KILO, LISTED },
	{ "MB", UNIT_BYTES, INT64_C(1000000), LISTED },
	{ "GB", UNIT_BYTES, INT64_C(1000000000), LISTED },
	{ "TB", UNIT_BYTES, INT64_C(1000000000000), LISTED },
	{ "mW", UNIT_WATTS, WATT / KILO, LISTED },
	{ "W", UNIT_WATTS, WATT, LISTED },
	{ "kW", UNIT_WATTS, 1000 * WATT, LISTED },
	{ "mJ", UNIT_JOULES, JOULE / KILO, LISTED },
	{ "J", UNIT_JOULES, JOULE, LISTED },
	{ "kJ", UNIT_JOULES, 1000 * JOULE, LISTED },
	{ "MJ", UNIT_JOULES, 1000000 * JOULE, LISTED },
	{ "Wh", UNIT_JOULES, 3600 * JOULE, LISTED },
	{ "kWh", UNIT_JOULES, 3600000 * JOULE, LISTED },
	{ "mV", UNIT_VOLTS, VOLT / KILO, LISTED },
	{ "V", UNIT_VOLTS, VOLT, LISTED },
	{ "C", UNIT_CELSIUS, DEGREE, LISTED },
	{ "°C", UNIT_CELSIUS, DEGREE, UNLISTED },
	{ "\xb0"
	  "C",
	  UNIT_CELSIUS, DEGREE, IN_LOGS }, /* in Windows-1252 */
	{ "Hz", UNIT_HERTZ, 1, LISTED },
	{ "kHz", UNIT_HERTZ, KILO, LISTED },
	{ "MHz", UNIT_HERTZ, MEGAHERTZ, LISTED },
	{ "GHz", UNIT_HERTZ, 1000 * MEGAHERTZ, LISTED },
	{ "rpm", UNIT_RPM, 1, LISTED },
	{ "kB/s", UNIT_TRAFFIC, KILO, LISTED },
	{ "MB/s", UNIT_TRAFFIC, MEGABYTE, LISTED },
	{ "GB/s", UNIT_TRAFFIC, GIGABYTE, LISTED },
	{ "MB/s", UNIT_BANDWIDTH, MEGABYTE, LISTED },
	{ "GB/s", UNIT_BANDWIDTH, GIGABYTE, LISTED },
	{ "ms", UNIT_SECONDS, MILLISECOND, LISTED },
	{ "s", UNIT_SECONDS, SECOND, LISTED },
	{ "m", UNIT_SECONDS, MINUTE, LISTED },
	{ "h", UNIT_SECONDS, HOUR, LISTED },
	{ "d", UNIT_SECONDS, DAY, LISTED },
	{ "w", UNIT_SECONDS, 7 * DAY, LISTED },
};

const struct unit_info *unit_info(enum unit unit, bool exact_bytes)
{
	static const struct unit_info bytes = { .symbol = "B", .scale = 1 };

	return unit == UNIT_BYTES && exact_bytes ? &bytes : &units[unit].shown;
}

const struct unit_info *unit_of_field(const struct field *field, bool exact_bytes)
{
	static const struct unit_info bytes_left = { "MiB", MEBIBYTE, .rounds_down = true };

	return field->flags & ROUNDS_DOWN && !exact_bytes ? &bytes_left
							  : unit_info(field->unit, exact_bytes);
}

const struct unit_info *unit_metric(enum unit unit)
{
	return &units[unit].metric;
}

const char *unit_stored_name(enum unit unit)
{
	return units[unit].stored_name;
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

int64_t unit_scale(enum unit unit, const char *symbol)
{
	if (!*symbol)
		return units[unit].shown.scale;
	for (size_t i = 0; i < ARRAY_SIZE(symbols); i++)
		if (symbols[i].unit == unit && symbols[i].use != IN_LOGS &&
		    symbol_matches(&symbols[i], symbol))
			return symbols[i].scale;
	return 0;
}

int64_t unit_scale_in_log(enum unit unit, const char *symbol)
{
	int64_t scale = unit_scale(unit, symbol);

	for (size_t i = 0; !scale && i < ARRAY_SIZE(symbols); i++)
		if (symbols[i].unit == unit && strcasecmp(symbols[i].text, symbol) == 0)
			scale = symbols[i].scale;
	return scale;
}

const char *unit_list_symbols(struct buffer *list, enum unit unit)
{
	for (size_t i = 0; i < ARRAY_SIZE(symbols); i++)
		if (symbols[i].unit == unit && symbols[i].use == LISTED)
			buffer_printf(list, "%s%s", list->length ? ", " : "", symbols[i].text);
	return list->length ? buffer_text(list) : "no unit";
}

bool unit_is_possible(const struct field *field, int64_t number, int64_t n_summed)
{
	const struct unit_row *unit = &units[field->unit];
	const int64_t highest = field->flags & MAY_PASS_100 ? 200 * PERCENT : unit->highest;

	/* A counter has no ceiling, and internal fields include bit masks and margins. */
	if (highest == INT64_MAX || field->role == ROLE_COUNTER)
		return number >= 0 || (field->flags & INTERNAL);
	if (number < unit->lowest || (field->unit == UNIT_HERTZ && number == UINT32_MAX))
		return false;
	return number <= highest || (field_adds_up(field) && number <= highest * n_summed);
}

bool unit_is_possible_in_log(const struct field *field, int64_t number, int64_t n_summed)
{
	if (field->unit == UNIT_CELSIUS)
		return number >= -273 * DEGREE && number <= 500 * DEGREE;
	if (field->flags & MAY_PASS_100)
		return number >= 0 && number <= 255 * PERCENT;
	return unit_is_possible(field, number, n_summed);
}

int64_t unit_round(const struct unit_info *unit, int64_t number)
{
	int64_t step = unit->scale;

	for (unsigned int i = 0; i < unit->decimals; i++)
		step /= 10;

	const int64_t steps = number / step, remainder = number % step;
	if (unit->rounds_up)
		return steps + (remainder > 0);
	if (unit->rounds_down)
		return steps - (remainder < 0);
	return steps + (2 * remainder >= step) - (2 * remainder <= -step);
}

size_t unit_format(char text[NUMBER_SIZE], const struct unit_info *unit, int64_t number)
{
	const int64_t rounded = unit_round(unit, number);
	uint64_t digits = rounded < 0 ? -(uint64_t)rounded : (uint64_t)rounded;
	unsigned int decimals = unit->decimals;
	char backwards[NUMBER_SIZE];
	size_t length = 0;

	for (; unit->drops_zeros && decimals && digits % 10 == 0; decimals--)
		digits /= 10;
	for (unsigned int place = 0; digits || place <= decimals; place++, digits /= 10) {
		if (decimals && place == decimals)
			backwards[length++] = '.';
		backwards[length++] = '0' + digits % 10;
	}
	if (rounded < 0)
		backwards[length++] = '-';

	for (size_t i = 0; i < length; i++)
		text[i] = backwards[length - 1 - i];
	text[length] = '\0';
	return length;
}
