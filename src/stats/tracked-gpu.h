/* SPDX-License-Identifier: MIT */
/* The GPUs of a history: which rows are of the same one, and what time and energy each has. */
#pragma once

#include "stats/command-usage.h"
#include "stats/coverage.h"
#include "stats/energy.h"

struct tracked_gpu {
	char *host;
	char *pci;
	char *uuid;
	int64_t index; /* else its place in the sample */
	int64_t partition; /* -1 for a whole GPU */

	struct coverage coverage;
	bool timed; /* the log says when its samples were taken */
	bool was_read; /* in the last sample */
	int64_t covered;
	struct value throttled;
	struct energy_total energy_total;
	struct command_usage usage;

	/* Of the sample at hand. */
	bool counts; /* false if another file had that time already */
	int64_t length; /* the time that it stands for; 0 after a gap */
	int64_t weight; /* in means and percentiles; never 0 */

	struct summary_row *group; /* the summary's */
};

/* Zeroed, it is empty. */
struct tracked_gpus {
	bool by_segment; /* a GPU is a new one in each segment */
	struct tracked_gpu **of_row; /* for the GPU rows of the last sample */

	size_t capacity;
	struct map hosts;
};

/* Adds the GPU fields that tracked_gpus_add() cannot do without. */
void tracked_gpus_needs(struct field_set *fields);
void tracked_gpus_add(struct tracked_gpus *tracked_gpus, const struct sample *sample,
		      const struct segment *segment);
/* After the last sample. Says on stderr what was left out; of the energy too if it is WANTED. */
void tracked_gpus_finish(struct tracked_gpus *tracked_gpus, bool energy_wanted);
void tracked_gpus_free(struct tracked_gpus *tracked_gpus);
