/* SPDX-License-Identifier: MIT */
/* The time and the energy that one row of a summary has of one GPU: in all, or in one run. */
#pragma once

#include "stats/command-usage.h"
#include "stats/runs.h"
#include "stats/statistic.h"
#include "stats/tracked-gpu.h"

struct tally {
	struct tracked_gpu *tracked;
	const struct run *run; /* NULL for all runs */

	int64_t length; /* with the gaps */
	int64_t covered; /* the time with readings; of clients, if it could be shared out */
	int64_t shared; /* the part of that for which the energy could be shared out too */
	bool is_free; /* it had a step that costs nothing: it only held the GPU, or took no time */
	enum value_state reason; /* why the energy could not be shared out */
	struct energy_share energy;
	struct value throttled;
	struct usage_peaks usage; /* only in a tally of one run */

	/* Several clients of a group count a GPU's time once, through the first of their rows. */
	uint64_t last_sample;
	size_t first_row;
	bool was_there; /* in the sample before */
};

/* One row of a sample, in one part of its GPU's step. */
struct entry {
	const struct value *row;
	size_t place;
	const struct part *part;
	struct share share;
	bool of_client;
};

/* Returns the time on the GPU that ENTRY adds. */
int64_t tally_add(struct tally *tally, const struct entry *entry);

/* These take the COUNT tallies of one row, or of one of its runs. */
struct value tallies_energy(struct tally *const *tallies, size_t count, bool of_clients);
/* The time with readings. */
double tallies_covered(struct tally *const *tallies, size_t count, bool of_clients);

struct over_runs {
	int64_t count;
	int64_t duration; /* of them all */
	struct value energy_mean;
	struct value energy_stddev;
	struct value usage[USAGE_COUNT]; /* summed over a run's GPUs; the highest of any run */
};

/* TALLIES are each of one run, and get sorted by that. */
struct over_runs tallies_over_runs(struct tally **tallies, size_t count, bool of_clients);
