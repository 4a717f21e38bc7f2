/* SPDX-License-Identifier: MIT */
/*
 * Places one GPU's samples in time, whatever the wall clock does and in whatever order the files
 * come, so that no time is counted twice and no gap is bridged.
 */
#pragma once

#include "history/sample-time.h"
#include "model/time-range.h"

/* A zeroed coverage is empty. Positions start at the wall clock, and do not follow its steps. */
struct coverage {
	struct sample_time last;
	size_t last_file;
	int64_t newest_segment;
	int64_t position;
	struct time_range whole;
	uint64_t n_overlapping; /* samples that were left out */
	bool stepped; /* the wall clock jumped within a segment */
	bool set_back; /* the wall clock went back between two segments */

	struct time_range *ranges; /* each without a gap, both ends included; in order */
	size_t n_ranges;
	size_t capacity;
};

/*
 * Returns the time that the sample at NOW stands for: since the one before, or 0 after a gap.
 * Returns -1 if that time has been counted already. Unless DATED, NOW has only elapsed time.
 */
int64_t coverage_add(struct coverage *coverage, const struct sample_time *now,
		     const struct segment *segment, bool dated);
void coverage_free(struct coverage *coverage);
