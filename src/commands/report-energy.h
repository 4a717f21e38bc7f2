/* SPDX-License-Identifier: MIT */
/* The energy under a report's charts. A summary of each GPU gives it, so that the two agree. */
#pragma once

#include "chart/chart.h"

/* Zeroed, it is empty. */
struct chart_energy {
	struct summary **summaries; /* by the GPU's place in the chart */
	size_t count;
	size_t capacity;
};

/* SAMPLE must be the last that CHART took. */
void chart_energy_add(struct chart_energy *energy, const struct chart *chart,
		      const struct sample *sample, const struct segment *segment);
/* Writes each GPU's footer, and frees ENERGY. */
void chart_energy_finish(struct chart_energy *energy, struct chart *chart);
