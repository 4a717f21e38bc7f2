/* SPDX-License-Identifier: MIT */
/* The GPUs of a history: the time and the energy of each. */
#pragma once

#include "model/gpu-id.h"
#include "stats/coverage.h"
#include "stats/energy.h"
#include "stats/sharing.h"
#include "stats/step.h"

struct tracked_gpu {
	char *host;
	int64_t index; /* or, without one, its place in the sample */
	int64_t partition; /* -1 for a whole GPU */

	struct coverage coverage;
	bool timed; /* the log says when its samples were taken */
	bool was_read; /* in the last sample */
	uint64_t n_samples; /* that count */
	struct time_range whole; /* in positions, without what lies outside a wrapped command */
	struct value last_power;
	struct sharing sharing;
	struct energy_total energy;

	/* Of the sample at hand. */
	bool counts; /* false if another file had that time already */
	struct step step;
	int64_t weight; /* the time since the last reading, or one interval after a gap */

	/* Kept by summary.c, where a GPU is always in the same group. */
	struct summary_row *group;
	struct tally *tally;
	const struct run *last_run; /* of the sample before */
};

/* A zeroed list is empty. */
struct tracked_gpus {
	struct gpu_ids ids;
	struct tracked_gpu **by_id;
	size_t count;
	size_t capacity;
};

/* The GPU of the row at PLACE in the last sample. */
static inline struct tracked_gpu *tracked_gpu_at(const struct tracked_gpus *gpus, size_t place)
{
	return gpus->by_id[gpus->ids.of_row[place]];
}

/* Adds the GPU fields that tracked_gpus_add() cannot do without. */
void tracked_gpus_needs(struct field_set *fields);
/* If IDS is by_segment, a GPU is a new one for each number of RUN. */
void tracked_gpus_add(struct tracked_gpus *gpus, const struct sample *sample,
		      const struct segment *segment, int64_t run);
/* After the last sample. Says on stderr what was left out of the figures that are wanted. */
void tracked_gpus_finish(struct tracked_gpus *gpus, bool energy_wanted, bool load_wanted);
void tracked_gpus_free(struct tracked_gpus *gpus);
