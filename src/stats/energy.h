/* SPDX-License-Identifier: MIT */
/* The energy that one GPU used: from its counter where that moves, else from its power. */
#pragma once

#include "model/value.h"

enum energy_origin {
	FROM_COUNTER = 1 << 0,
	FROM_POWER = 1 << 1,
};

/* A part of one GPU's energy. Zeroed, it is empty. */
struct energy_share {
	double total;
	unsigned int sources;

	/* A counter tells of some steps only later. Until then a share has a stake in them. */
	double stake;
	bool is_waiting;
	struct energy_share *next;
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

	/* What has yet to be handed to the shares. */
	double step_stake; /* of the whole last step */
	double stakes;
	double unshared;
	unsigned int unshared_sources;
	int64_t left_out_before;
	struct energy_share *waiting;
};

/* Takes a sample that ends a step of LENGTH. A LENGTH of 0 means a gap before the sample. */
void energy_total_add(struct energy_total *energy, const struct value *counter,
		      const struct value *power, int64_t length);
/* Gives SHARE, which must not move, a FRACTION of the last step. */
void energy_total_share(struct energy_total *energy, struct energy_share *share, double fraction);
/* After each sample's shares: hands out what is known by now. */
void energy_total_settle(struct energy_total *energy);
/* After the last sample. */
void energy_total_finish(struct energy_total *energy);
