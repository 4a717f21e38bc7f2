/* SPDX-License-Identifier: MIT */
#include "stats/energy.h"

#include "model/unit.h"
#include "util/clock.h"

/* Counters move in ticks of up to about 100 ms. A counter that is still for this long has stuck. */
#define STUCK_TIME SECOND
/* No GPU draws this much, so a counter that says so has jumped. */
#define IMPOSSIBLE_POWER (20000 * WATT)

static double energy_of(int64_t power, int64_t length)
{
	return (double)power * (double)length / SECOND;
}

static void count(struct energy_total *energy, double used, enum energy_origin source)
{
	energy->total += used;
	energy->sources |= source;
	energy->unshared += used;
	energy->unshared_sources |= source;
}

static void reset_still(struct energy_total *energy)
{
	energy->still_time = energy->still_time_with_power = 0;
	energy->still_energy = 0;
}

/* Falls back on the power, for the time since the counter last moved. */
static void integrate(struct energy_total *energy)
{
	if (energy->still_time_with_power > 0)
		count(energy, energy->still_energy, FROM_POWER);
	energy->left_out += energy->still_time - energy->still_time_with_power;
	reset_still(energy);
}

/* Closes a time in which the counter has not moved. */
static void close_still(struct energy_total *energy)
{
	/* A slow counter lags as much at the start as at the end, so its last tick is not missing.
	 */
	if (energy->sources & FROM_COUNTER && energy->still_time < STUCK_TIME)
		reset_still(energy);
	/* Power that is worked out from a stuck counter is 0, and is no fallback. */
	if (energy->still_time > 0 && energy->still_energy == 0) {
		energy->still_time_with_power = 0;
		energy->reason = VALUE_INVALID;
	}
	integrate(energy);
}

static void extend_still(struct energy_total *energy, const struct value *power, int64_t length)
{
	energy->still_time += length;
	if (value_ok(power) && power->number >= 0) {
		energy->still_time_with_power += length;
		energy->still_energy += energy_of(power->number, length);
	}
}

static void take_rise(struct energy_total *energy, double rise, int64_t length)
{
	/* A counter that was stuck may or may not have caught up. */
	if (energy->still_time - length >= STUCK_TIME && rise < energy->still_energy * 0.9) {
		integrate(energy);
		return;
	}
	count(energy, rise, FROM_COUNTER);
	reset_still(energy);
}

void energy_total_add(struct energy_total *energy, const struct value *counter,
		      const struct value *power, int64_t length)
{
	const bool has_counter = value_ok(counter) && value_ok(&energy->counter);
	const double rise =
		has_counter ? (double)counter->number - (double)energy->counter.number : 0;
	const bool counts =
		has_counter && length > 0 && rise >= 0 &&
		rise <= energy_of(IMPOSSIBLE_POWER, energy->still_time + length + SECOND);

	energy->counter = *counter;
	energy->step_stake = energy_of(MAX(value_number_or(power, 0), 1), length);
	energy->stakes += energy->step_stake;
	if (energy->reason == VALUE_UNSUPPORTED || energy->reason == VALUE_PENDING)
		energy->reason = value_ok(counter) || value_ok(power) ? VALUE_PENDING
								     : counter->state ?: power->state;
	if (!counts)
		close_still(energy);
	extend_still(energy, power, length);
	if (!counts)
		integrate(energy);
	else if (rise > 0)
		take_rise(energy, rise, length);
	if (has_counter && length > 0 && !counts)
		energy->reason = VALUE_INVALID;
}

void energy_total_share(struct energy_total *energy, struct energy_share *share, double fraction)
{
	share->stake += energy->step_stake * fraction;
	if (share->is_waiting)
		return;
	share->is_waiting = true;
	share->next = energy->waiting;
	energy->waiting = share;
}

void energy_total_settle(struct energy_total *energy)
{
	/* Steps that end before a slow counter's next tick count as nothing, but are measured. */
	const bool is_left_out = energy->left_out > energy->left_out_before;
	const unsigned int sources = energy->unshared_sources ?: is_left_out ? 0 : FROM_COUNTER;

	if (energy->still_time > 0)
		return;
	for (struct energy_share *share = TAKE(energy->waiting); share; share = share->next) {
		if (energy->stakes > 0)
			share->total += energy->unshared * (share->stake / energy->stakes);
		share->sources |= sources & energy->sources;
		share->stake = 0;
		share->is_waiting = false;
	}
	energy->stakes = energy->unshared = 0;
	energy->unshared_sources = 0;
	energy->left_out_before = energy->left_out;
}

void energy_total_finish(struct energy_total *energy)
{
	close_still(energy);
	energy_total_settle(energy);
}
