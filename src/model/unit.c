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
	enum symbol_use use;
	int64_t scale;
} symbols[] = {
	{ "%", UNIT_PERCENT, LISTED, PERCENT },
	{ "B", UNIT_BYTES, LISTED, 1 },
	{ "bytes", UNIT_BYTES, IN_LOGS, 1 },
	{ "KiB", UNIT_BYTES, LISTED, MEBIBYTE >> 10 },
	{ "MiB", UNIT_BYTES, LISTED, MEBIBYTE },
	{ "GiB", UNIT_BYTES, LISTED, MEBIBYTE << 10 },
	{ "TiB", UNIT_BYTES, LISTED, MEBIBYTE << 20 },
	{ "K", UNIT_BYTES, UNLISTED, MEBIBYTE >> 10 },
	{ "M", UNIT_BYTES, UNLISTED, MEBIBYTE },
	{ "G", UNIT_BYTES, UNLISTED, MEBIBYTE << 10 },
	{ "T", UNIT_BYTES, UNLISTED, MEBIBYTE << 20 },
	{ "kB", UNIT_BYTES, LISTED, KILO },
	{ "MB", UNIT_BYTES, LISTED, INT64_C(1000000) },
	{ "GB", UNIT_BYTES, LISTED, INT64_C(1000000000) },
	{ "TB", UNIT_BYTES, LISTED, INT64_C(1000000000000) },
	{ "mW", UNIT_WATTS, LISTED, WATT / KILO },
	{ "W", UNIT_WATTS, LISTED, WATT },
	{ "kW", UNIT_WATTS, LISTED, 1000 * WATT },
	{ "mJ", UNIT_JOULES, LISTED, JOULE / KILO },
	{ "J", UNIT_JOULES, LISTED, JOULE },
	{ "kJ", UNIT_JOULES, LISTED, 1000 * JOULE },
	{ "MJ", UNIT_JOULES, LISTED, 1000000 * JOULE },
	{ "Wh", UNIT_JOULES, LISTED, 3600 * JOULE },
	{ "kWh", UNIT_JOULES, LISTED, 3600000 * JOULE },
	{ "mV", UNIT_VOLTS, LISTED, VOLT / KILO },
	{ "V", UNIT_VOLTS, LISTED, VOLT },
	{ "C", UNIT_CELSIUS, LISTED, DEGREE },
	{ "°C", UNIT_CELSIUS, UNLISTED, DEGREE },
	{ "\xb0"
	  "C",
	  UNIT_CELSIUS, IN_LOGS, DEGREE }, /* in Windows-1252 */
	{ "Hz", UNIT_HERTZ, LISTED, 1 },
	{ "kHz", UNIT_HERTZ, LISTED, KILO },
	{ "MHz", UNIT_HERTZ, LISTED, MEGAHERTZ },
	{ "GHz", UNIT_HERTZ, LISTED, 1000 * MEGAHERTZ },
	{ "rpm", UNIT_RPM, LISTED, 1 },
	{ "kB/s", UNIT_TRAFFIC, LISTED, KILO },
	{ "MB/s", UNIT_TRAFFIC, LISTED, MEGABYTE },
	{ "GB/s", UNIT_TRAFFIC, LISTED, GIGABYTE },
	{ "MB/s", UNIT_BANDWIDTH, LISTED, MEGABYTE },
	{ "GB/s", UNIT_BANDWIDTH, LISTED, GIGABYTE },
	{ "ms", UNIT_SECONDS, LISTED, MILLISECOND },
	{ "s", UNIT_SECONDS, LISTED, SECOND },
	{ "m", UNIT_SECONDS, LISTED, MINUTE },
	{ "h", UNIT_SECONDS, LISTED, HOUR },
	{ "d", UNIT_SECONDS, LISTED, DAY },
	{ "w", UNIT_SECONDS, LISTED, 7 * DAY },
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
