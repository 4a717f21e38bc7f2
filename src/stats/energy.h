/* SPDX-License-Identifier: MIT */
/* The energy that one GPU used: from its counter where that moves, else from its power. */
#pragma once

#include "model/value.h"

enum energy_origin {
	FROM_COUNTER = 1 << 0,
	FROM_POWER = 1 << 1,
};

/* Zeroed, it has seen nothing. Energy is in microjoules. */
struct energy_total {
	double total;
	unsigned int sources;
	int64_t left_out; /* time for which there was neither source */
	enum value_state reason; /* why, if it never had one */

	struct value counter; /* its last reading */
	/* Since the counter last moved: how long that is, and what the power makes of it. */
	int64_t still_time;
	int64_t still_time_with_power;
	double still_energy;
};

/* Takes a sample that ends a step of LENGTH. With 0, nothing joins it to the one before. */
void energy_total_add(struct energy_total *energy, const struct value *counter,
		      const struct value *power, int64_t length);
/* After the last sample. */
void energy_total_finish(struct energy_total *energy);
