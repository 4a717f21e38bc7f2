/* SPDX-License-Identifier: MIT */
/* Load, clock and power, from how IOReport's counters grew between two samples. */
#include "drivers/apple/apple.h"

#include "util/parse.h"

#define CLOCK_TABLE "voltage-states9"
#define ENERGY_SOURCE "IOReport's channel GPU Energy"

/* The table has pairs of little-endian words, hertz and then millivolts. Entry 0 is off. */
static void learn_clocks(struct apple *apple, struct reading *reading)
{
	json_auto_t *answer = apple_ask(apple, reading, "clocks", &apple->clocks_state);
	const json_t *bytes = json_object_get(answer, CLOCK_TABLE);
	const size_t size = json_array_size(bytes);

	apple->knows_clocks = true;
	if (answer && !bytes)
		apple->clocks_state = VALUE_UNSUPPORTED;
	if (size % 8 || size / 8 > CLOCK_LIMIT)
		return;
	apple->n_clocks = size / 8;
	for (size_t i = 0; i < size; i++)
		if (i % 8 < 4)
			apple->clocks[i / 8] |=
				(json_integer_value(json_array_get(bytes, i)) & 0xff) << i % 8 * 8;
}

/* A number that is too small for a clock is in another unit. */
static struct value clock_of(const struct apple *apple, int state)
{
	if (state > 0 && (size_t)state < apple->n_clocks && apple->clocks[state] >= 10 * MEGAHERTZ)
		return value_number(apple->clocks[state]);
	return value_missing(apple->clocks_state);
}

static void put_range(const struct apple *apple, struct reading *reading)
{
	struct value lowest = clock_of(apple, 1), highest = lowest;

	for (int state = 2; value_ok(&lowest) && state < CLOCK_LIMIT; state++) {
		const struct value clock = clock_of(apple, state);

		lowest.number = MIN(lowest.number, value_number_or(&clock, INT64_MAX));
		highest.number = MAX(highest.number, value_number_or(&clock, 0));
	}
	reading_put(reading, GPU_FREQ_MIN, lowest, CLOCK_TABLE);
	reading_put(reading, GPU_FREQ_MAX, highest, CLOCK_TABLE);
}

/* Leaves LOAD and CLOCK as they are if the STATES do not give them. */
static void weigh_states(const struct apple *apple, const json_t *states, struct value *load,
			 struct value *clock)
{
	double on = 0, all = 0, cycles = 0;
	bool has_off = false, lacks_clock = false;

	for (size_t i = 0; i < json_array_size(states); i++) {
		const char *name;
		json_int_t ticks;

		if (json_unpack(json_array_get(states, i), "[sI]", &name, &ticks) < 0 || ticks < 0)
			return;
		all += (double)ticks;
		has_off |= text_equal(name, "OFF");
		if (text_equal(name, "OFF") || !ticks)
			continue;

		const int state = parse_numbered_name(name, "P");
		const struct value own = clock_of(apple, state);

		/* It could be another kind of idleness. */
		if (state < 0)
			return;
		lacks_clock |= !value_ok(&own);
		on += (double)ticks;
		cycles += (double)ticks * (double)value_number_or(&own, 0);
	}
	if (!has_off || all <= 0)
		return;
	*load = value_number((int64_t)(on / all * 100 * PERCENT + 0.5));
	if (lacks_clock)
		*clock = value_missing(apple->clocks_state);
	else if (on > 0)
		*clock = value_number((int64_t)(cycles / on + 0.5));
	else
		clock->error = ERROR_POWERED_DOWN;
}

void apple_read_clocks(struct apple *apple, struct reading *reading)
{
	if (!apple->knows_clocks && reading_wants_any(reading, GPU_FREQ, GPU_FREQ_MAX))
		learn_clocks(apple, reading);
	put_range(apple, reading);
	if (!reading_wants(reading, GPU_UTIL) && !reading_wants(reading, GPU_FREQ))
		return;

	struct value load = { 0 };
	json_auto_t *answer = apple_ask(apple, reading, "states", &load.state);
	const json_t *delta = json_object_get(answer, "delta");

	if (answer && !delta)
		load.state = VALUE_PENDING;

	struct value clock = load;
	weigh_states(apple, delta, &load, &clock);
	reading_put(reading, GPU_UTIL, load,
		    "IOReport's channel GPUPH: time powered on, an upper bound");
	reading_put(reading, GPU_FREQ, clock,
		    "IOReport's channel GPUPH: the mean while powered on");
}

/* NUMBER, which is in the UNIT of an energy channel, as microjoules times FACTOR. */
static struct value scale_energy(const json_t *number, const json_t *unit, double factor)
{
	static const struct {
		const char *label;
		double microjoules;
	} units[] = { { "nJ", 1e-3 }, { "uJ", 1 }, { "mJ", 1e3 } };
	const struct value count = apple_number(number);

	for (size_t i = 0; i < ARRAY_SIZE(units) && value_ok(&count); i++) {
		const double scaled = (double)count.number * units[i].microjoules * factor;

		if (text_has_word(json_string_value(unit) ?: "", " ", units[i].label) &&
		    scaled < 0x1p62)
			return value_number((int64_t)(scaled + 0.5));
	}
	return value_missing(VALUE_INVALID);
}

void apple_read_energy(struct apple *apple, struct reading *reading)
{
	struct value energy = { 0 };
	json_auto_t *answer = apple_ask(apple, reading, "energy", &energy.state);
	const json_t *unit = json_object_get(answer, "unit");
	const json_t *delta = json_object_get(answer, "delta");
	const json_int_t elapsed = json_integer_value(json_object_get(answer, "microseconds"));

	if (answer)
		energy = scale_energy(json_object_get(answer, "total"), unit, 1);

	struct value power = energy;
	if (value_ok(&energy))
		power = delta && elapsed > 0 ? scale_energy(delta, unit, SECOND / (double)elapsed)
					     : value_missing(VALUE_PENDING);
	reading_put(reading, GPU_ENERGY, energy, ENERGY_SOURCE);
	reading_put(reading, GPU_POWER, power, ENERGY_SOURCE);
}
