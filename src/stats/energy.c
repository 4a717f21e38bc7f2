/* SPDX-License-Identifier: MIT */
#include "stats/energy.h"

#include "model/unit.h"
#include "util/clock.h"

/* Counters move in ticks of up to about 100 ms. One that is still for this long has stuck. */
#define STUCK_TIME SECOND
/* No GPU draws this much, so a counter that says so has jumped. */
#define IMPOSSIBLE_POWER (20000 * WATT)

static double energy_of(int64_t power, int64_t length)
{
	return (double)power * (double)length / SECOND;
}

static void count(struct meter *meter, double energy, enum meter_source source)
{
	meter->total += energy;
	meter->sources |= source;
}

static void start_anew(struct meter *meter)
{
	meter->still_time = meter->still_time_with_power = 0;
	meter->still_energy = 0;
}

/* Falls back on the power, for the time since the counter last moved. */
static void integrate(struct meter *meter)
{
	if (meter->still_time_with_power > 0)
		count(meter, meter->still_energy, FROM_POWER);
	meter->left_out += meter->still_time - meter->still_time_with_power;
	start_anew(meter);
}

/* Closes a stretch in which the counter has not moved. */
static void settle(struct meter *meter)
{
	/* What a slow counter still owes at the end, it gave too much at the start. */
	if (meter->sources & FROM_COUNTER && meter->still_time < STUCK_TIME)
		start_anew(meter);
	/* Power that is worked out from a stuck counter is 0, and is no second opinion. */
	if (meter->still_time > 0 && meter->still_energy == 0) {
		meter->still_time_with_power = 0;
		meter->reason = VALUE_INVALID;
	}
	integrate(meter);
}

static void extend(struct meter *meter, const struct value *power, int64_t length)
{
	meter->still_time += length;
	if (value_ok(power) && power->number >= 0) {
		meter->still_time_with_power += length;
		meter->still_energy += energy_of(power->number, length);
	}
}

static void take_rise(struct meter *meter, double rise, int64_t length)
{
	/* A counter that was stuck may or may not have caught up. */
	if (meter->still_time - length >= STUCK_TIME && rise < meter->still_energy * 0.9) {
		integrate(meter);
		return;
	}
	count(meter, rise, FROM_COUNTER);
	start_anew(meter);
}

void meter_add(struct meter *meter, const struct value *counter, const struct value *power,
	       int64_t length)
{
	const bool has_counter = value_ok(counter) && value_ok(&meter->counter);
	const double rise =
		has_counter ? (double)counter->number - (double)meter->counter.number : 0;
	const bool counts =
		has_counter && length > 0 && rise >= 0 &&
		rise <= energy_of(IMPOSSIBLE_POWER, meter->still_time + length + SECOND);

	meter->counter = *counter;
	if (meter->reason == VALUE_UNSUPPORTED || meter->reason == VALUE_PENDING)
		meter->reason = value_ok(counter) || value_ok(power) ? VALUE_PENDING
								     : counter->state ?: power->state;
	if (!counts)
		settle(meter);
	extend(meter, power, length);
	if (!counts)
		integrate(meter);
	else if (rise > 0)
		take_rise(meter, rise, length);
	if (has_counter && length > 0 && !counts)
		meter->reason = VALUE_INVALID;
}

void meter_finish(struct meter *meter)
{
	settle(meter);
}
