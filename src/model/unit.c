/* SPDX-License-Identifier: MIT */
#include "model/unit.h"

#include "util/clock.h"

static const struct unit_info units[UNIT_COUNT] = {
	[UNIT_NONE] = { .symbol = "", .scale = 1 },
	[UNIT_PERCENT] = { .symbol = "%", .scale = PERCENT, .decimals = 1, .drops_zeros = true },
	[UNIT_BYTES] = { .symbol = "MiB", .scale = MEBIBYTE, .rounds_up = true },
	[UNIT_WATTS] = { .symbol = "W", .scale = WATT, .decimals = 2 },
	[UNIT_JOULES] = { .symbol = "J", .scale = JOULE, .decimals = 3 },
	[UNIT_VOLTS] = { .symbol = "V", .scale = VOLT, .decimals = 3 },
	[UNIT_CELSIUS] = { .symbol = "C", .scale = DEGREE, .decimals = 1, .drops_zeros = true },
	[UNIT_HERTZ] = { .symbol = "MHz", .scale = MEGAHERTZ },
	[UNIT_RPM] = { .symbol = "RPM", .scale = 1 },
	[UNIT_SECONDS] = { .symbol = "s", .scale = SECOND, .decimals = 3 },
};

const struct unit_info *unit_info(enum unit unit, bool exact_bytes)
{
	static const struct unit_info bytes = { .symbol = "B", .scale = 1 };

	return unit == UNIT_BYTES && exact_bytes ? &bytes : &units[unit];
}

int64_t unit_round(const struct unit_info *unit, int64_t number)
{
	int64_t step = unit->scale;

	for (unsigned int i = 0; i < unit->decimals; i++)
		step /= 10;

	const int64_t steps = number / step, rest = number % step;
	if (unit->rounds_up)
		return steps + (rest > 0);
	return steps + (2 * rest >= step) - (2 * rest <= -step);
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
