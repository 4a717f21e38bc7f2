/* SPDX-License-Identifier: MIT */
/* The time that one GPU's row stands for, and its parts in different phases and windows. */
#pragma once

#include "model/table.h"
#include "model/time-range.h"

struct step {
	struct time_range range; /* in elapsed time, and within a wrapped command's run */
	int64_t to_wall; /* what turns elapsed time into the wall clock */
	int64_t to_position; /* and into a position of the coverage */
	bool is_dated;
	bool is_gap;
	bool is_covered; /* no gap, and the GPU was read at both ends */
	double energy_fraction; /* of the energy between the two readings that RANGE has */
};

struct part {
	struct time_range range;
	const char *phase; /* NULL if there is none */
	struct time_range window; /* by the wall clock; empty without --every */
	bool has_readings; /* the sample's gauges are of this phase */
	bool has_sample; /* true of one part, which counts the sample */
};

/* Set the first two, and zero the rest. */
struct parts {
	bool by_phase;
	int64_t every; /* the length of a window, or 0 */

	struct part *items;
	size_t count;
	size_t capacity;
	struct time_range window; /* the last one found */
};

static inline int64_t range_length(struct time_range range)
{
	return range.to - range.from;
}

/* Fills PARTS, with one at least, for a STEP that ends at SAMPLE. */
void step_split(const struct step *step, const struct sample *sample, struct parts *parts);
