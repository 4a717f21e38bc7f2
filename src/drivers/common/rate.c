/* SPDX-License-Identifier: MIT */
#include "drivers/common/rate.h"

#include "linux/sysroot.h"
#include "util/clock.h"

struct value rate_update(struct rate *rate, struct value count, int64_t wrap, double scale)
{
	return rate_update_at(rate, count, wrap, scale, clock_monotonic());
}

struct value rate_update_at(struct rate *rate, struct value count, int64_t wrap, double scale,
			    int64_t now)
{
	const struct rate before = *rate;

	if (!value_ok(&count) || count.number < 0) {
		rate->started = false;
		return value_missing(value_ok(&count) ? VALUE_INVALID : count.state);
	}
	*rate = (struct rate){ .started = true, .count = count.number, .time = now };
	if (!before.started || now <= before.time ||
	    (count.number == before.count && sysroot_is_frozen()))
		return value_missing(VALUE_PENDING);

	int64_t growth = count.number - before.count;
	if (growth < 0) {
		/* A reset also falls, but seldom from just under the top. */
		growth += wrap;
		if (growth < 0 || growth > wrap / 8)
			return value_missing(VALUE_INVALID);
	}

	const double scaled = (double)growth * scale * SECOND / (double)(now - before.time);
	return scaled < 0x1p62 ? value_number((int64_t)(scaled + 0.5))
			       : value_missing(VALUE_INVALID);
}
