/* SPDX-License-Identifier: MIT */
#include "chart/scale.h"

#include <inttypes.h>
#include <stdio.h>

#define MOST_STEPS 5
#define GIBIBYTE (1024 * MEBIBYTE)
/* Below this, a rounded end cannot overflow. */
#define LARGEST (INT64_MAX / 16)

/* 1, 2, 5, 10, 20, 25, 50, 100 and so on of ONE; for memory, powers of two. */
static int64_t step_after(int64_t step, enum unit unit, int64_t one)
{
	int64_t digits = step / one;

	while (digits % 10 == 0)
		digits /= 10;
	if (unit == UNIT_BYTES || digits != 2)
		return 2 * step;
	return step == 2 * one ? 5 * one : step / 4 * 5;
}

struct scale scale_around(struct range range, enum unit unit)
{
	const int64_t one = unit_info(unit, false)->scale;
	struct scale best = { range.low, range.high, 1 };
	int64_t least = INT64_MAX;

	if (range.low < -LARGEST || range.high > LARGEST)
		return best;
	for (int64_t step = one; step <= least / 2; step = step_after(step, unit, one)) {
		const int64_t first = range.low / step - (range.low % step < 0);
		const int64_t last = range.high / step + (range.high % step > 0);
		const int64_t n_steps = MAX(last - first, 1), length = n_steps * step;

		if (n_steps <= MOST_STEPS && (length < least || (length == least && n_steps > 2))) {
			best = (struct scale){ first * step, first * step + length, (int)n_steps };
			least = length;
		}
	}
	return best;
}

int scale_level(struct scale scale, int64_t value, int steps)
{
	const double length = (double)scale.high - (double)scale.low;

	if (length <= 0)
		return steps;
	return (int)(((double)scale.high - (double)value) / length * steps + 0.5);
}

int scale_parts(struct scale scale, int most)
{
	int n_parts = MAX(MIN(most, scale.n_steps), 1);

	while (scale.n_steps % n_parts)
		n_parts--;
	return n_parts;
}

int64_t scale_tick(struct scale scale, int number, int n_parts)
{
	if (number == 0 || number == n_parts)
		return number ? scale.high : scale.low;
	return scale.low + (scale.high - scale.low) / n_parts * number;
}

const char *scale_label(char text[NUMBER_SIZE], enum unit unit, int64_t value)
{
	struct unit_info shown = *unit_info(unit, false);

	shown.drops_zeros = true;
	if (unit == UNIT_BYTES && value > 0 && value % GIBIBYTE == 0)
		snprintf(text, NUMBER_SIZE, "%" PRId64 "GiB", value / GIBIBYTE);
	else if (unit == UNIT_BYTES && value > 0 && value < GIBIBYTE)
		snprintf(text, NUMBER_SIZE, "%" PRId64 "MiB", value / MEBIBYTE);
	else if (unit == UNIT_BYTES && value > 0)
		snprintf(text, NUMBER_SIZE, "%gGiB", (double)value / GIBIBYTE);
	else
		unit_format(text, &shown, value);
	return text;
}
