/* SPDX-License-Identifier: MIT */
/* The runs of a history, and which of them a summary keeps apart. */
#pragma once

#include "model/source.h"

/* One segment; or all of a host's single samples from cron that have the same label and file. */
struct run {
	size_t number; /* from 1, in the order in which they came */
	struct value values[SAMPLE_FIELD_COUNT]; /* its label, file, cmd and cmd.status */
};

/* Zeroed, it is empty. */
struct runs {
	struct map all;
	struct table texts;
};

/* The run that SAMPLE is of, which lasts as long as RUNS. */
const struct run *runs_add(struct runs *runs, const struct sample *sample,
			   const struct segment *segment);
void runs_free(struct runs *runs);
