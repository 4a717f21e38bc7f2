/* SPDX-License-Identifier: MIT */
/* What top knows of each GPU besides its charts: the latest row, and why it was throttled when. */
#pragma once

#include "chart/chart.h"
#include "format/columns.h"
#include "model/throttle.h"
#include "top/viewport.h"

struct gpu_history {
	struct field_set shown; /* what to ask a source for */
	struct columns columns; /* those, and what the rules for faults may find in a row */
	struct gpu_record *gpus; /* by the GPU's place in the chart */
	size_t n_gpus;
	size_t capacity;
};

/* Makes CHART keep the readings that a GPU's line shows, or with DETAILS also those below it. */
void gpu_history_init(struct gpu_history *history, struct chart *chart, bool details);
/* SAMPLE must be the last that CHART took. */
void gpu_history_add(struct gpu_history *history, const struct sample *sample,
		     const struct chart *chart);
void gpu_history_free(struct gpu_history *history);

/* A GPU's latest row while the viewport follows, and otherwise one with the means in view. */
struct shown_row {
	struct value values[GPU_FIELD_COUNT];
	char causes[THROTTLE_CAUSES_SIZE];
};

void gpu_history_row(const struct gpu_history *history, const struct chart *chart, size_t gpu,
		     const struct viewport *viewport, struct shown_row *row);
