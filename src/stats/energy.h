/* SPDX-License-Identifier: MIT */
/* The energy that one GPU used: from its counter where that moves, else from its power. */
#pragma once

#include "model/value.h"

enum energy_origin {
	FROM_COUNTER = 1 << 0,
	FROM_POWER = 1 << 1,
};

/* A zeroed total has seen nothing. Energy is in microjoules. */
struct energy_total {
	double total;
	unsigned int sources;
	int64_t left_out; /* time for which there was neither source */
	enum value_state reason; /* why there is no total, if SOURCES is 0 */

	struct value counter; /* the counter's last reading */
	/* Since the counter last moved: the time, and the energy that the power gives for that
	 * time. */
	int64_t still_time;
	int64_t still_time_with_power;
	double still_energy;
};

/* Takes a sample that ends a step of LENGTH. A LENGTH of 0 means a gap before the sample. */
void energy_total_add(struct energy_total *energy, const struct value *counter,
		      const struct value *power, int64_t length);
/* After the last sample. */
void energy_total_finish(struct energy_total *energy);
