/* SPDX-License-Identifier: MIT */
/* How fast a counter grows. A rate is zeroed before its first reading. */
#pragma once

#include "model/value.h"

struct rate {
	bool started;
	int64_t count;
	int64_t time;
};

/*
 * Takes COUNT, read just now. Returns its growth a second times SCALE: pending the first time and
 * in a snapshot, invalid when it fell, and COUNT's own reason if it is missing, after which it
 * starts anew.
 * A counter that wraps at WRAP (0 for never) may fall from the top of its range to the bottom.
 */
struct value rate_update(struct rate *rate, struct value count, int64_t wrap, double scale);
/* The same with the monotonic time of the reading given. */
struct value rate_update_at(struct rate *rate, struct value count, int64_t wrap, double scale,
			    int64_t now);
