/* SPDX-License-Identifier: MIT */
/* The runs of a history, and which of them a summary keeps apart. */
#pragma once

#include "model/source.h"

/*
 * One segment, also if it was rotated or copied into several files; or all of a host's single
 * samples from cron that have the same label.
 */
struct run {
	size_t number; /* from 1, in the order in which they came */
	int64_t origin; /* the wall clock at elapsed time 0 */
	struct value values[SAMPLE_FIELD_COUNT]; /* its label, file, cmd and cmd.status */
};

/* Zeroed, it is empty. */
struct runs {
	bool by_file; /* a run is a new one in each file; set before the first sample */
	struct map all;
	struct map of_segment;
	struct table texts;
};

/* The run that SAMPLE is of, which lasts as long as RUNS. */
const struct run *runs_add(struct runs *runs, const struct sample *sample,
			   const struct segment *segment);
void runs_free(struct runs *runs);
