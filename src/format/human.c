/* SPDX-License-Identifier: MIT */
#include "format/human.h"

#include <inttypes.h>

#include "util/clock.h"

#define WATT_HOUR (3600 * JOULE)
#define GIBIBYTE (1024 * MEBIBYTE)

bool human_is_large(enum unit unit, int64_t number)
{
	return (unit == UNIT_SECONDS && number >= 10 * MINUTE) ||
	       (unit == UNIT_JOULES && number >= 10 * WATT_HOUR);
}

static void add_number(struct buffer *out, const struct unit_info *unit, int64_t number)
{
	char text[NUMBER_SIZE];

	buffer_add(out, text, unit_format(text, unit, number));
}

/* Like a clock, this drops what is left over. */
static void add_duration(struct buffer *out, int64_t time)
{
	if (time >= DAY) {
		buffer_printf(out, "%" PRId64 "d %" PRId64 "h", time / DAY, time % DAY / HOUR);
	} else if (time >= HOUR) {
		buffer_printf(out, "%" PRId64 "h %" PRId64 "m", time / HOUR, time % HOUR / MINUTE);
	} else if (time >= MINUTE) {
		buffer_printf(out, "%" PRId64 "m %" PRId64 "s", time / MINUTE,
			      time % MINUTE / SECOND);
	} else {
		add_number(out, &(struct unit_info){ "s", SECOND, 3, .drops_zeros = true }, time);
		buffer_add_char(out, 's');
	}
}

static struct unit_info energy_unit(int64_t energy)
{
	if (energy >= 1000 * WATT_HOUR)
		return (struct unit_info){ "kWh", 1000 * WATT_HOUR,
					   .decimals = energy < 100000 * WATT_HOUR ? 2 : 1 };
	if (energy >= WATT_HOUR)
		return (struct unit_info){ "Wh", WATT_HOUR,
					   .decimals = energy < 100 * WATT_HOUR ? 2 : 1 };
	return (struct unit_info){ "J", JOULE, 1, .drops_zeros = true };
}

static struct unit_info memory_unit(int64_t bytes)
{
	if (bytes >= GIBIBYTE)
		return (struct unit_info){ "GiB", GIBIBYTE, .decimals = 1 };
	return *unit_info(UNIT_BYTES, false);
}

void human_add(struct buffer *out, enum unit unit, int64_t number)
{
	if (unit == UNIT_SECONDS) {
		add_duration(out, number);
		return;
	}

	const struct unit_info shown =
		unit == UNIT_JOULES ? energy_unit(number) : memory_unit(number);
	add_number(out, &shown, number);
	buffer_printf(out, " %s", shown.symbol);
}

void human_add_share(struct buffer *out, int64_t used, int64_t total)
{
	const struct unit_info shown = memory_unit(total);

	add_number(out, &shown, used);
	buffer_add_char(out, '/');
	human_add(out, UNIT_BYTES, total);
}
