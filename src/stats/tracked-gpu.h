/* SPDX-License-Identifier: MIT */
/* The GPUs of a history: which rows are of the same one, and what time and energy each has. */
#pragma once

#include "stats/command-usage.h"
#include "stats/coverage.h"
#include "stats/energy.h"

struct device {
	char *host;
	char *pci;
	char *uuid;
	int64_t index; /* else its place in the sample */
	int64_t partition; /* -1 for a whole GPU */

	struct timeline timeline;
	bool timed; /* the log says when its samples were taken */
	bool was_read; /* in the last sample */
	int64_t covered;
	struct value throttled;
	struct meter meter;
	struct share share;

	/* Of the sample at hand. */
	bool counts; /* false if another file had that time already */
	int64_t length; /* the time that it stands for; 0 after a gap */
	int64_t weight; /* in means and percentiles; never 0 */

	struct group *group; /* the summary's */
};

/* Zeroed, it is empty. */
struct devices {
	bool by_segment; /* a GPU is a new one in each segment */
	struct device **of_row; /* for the GPU rows of the last sample */

	size_t capacity;
	struct catalog hosts;
};

/* Adds the GPU fields that devices_add() cannot do without. */
void devices_needs(struct field_set *fields);
void devices_add(struct devices *devices, const struct sample *sample,
		 const struct segment *segment);
/* After the last sample. Says on stderr what was left out; of the energy too if it is WANTED. */
void devices_finish(struct devices *devices, bool energy_wanted);
void devices_free(struct devices *devices);
