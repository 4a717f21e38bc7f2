/* SPDX-License-Identifier: MIT */
/* When each phase of a recorded command ran. A series holds the phases' numbers over time. */
#pragma once

#include "chart/series.h"
#include "model/table.h"

/* Further phases are all called by one name. */
#define PHASE_NAME_LIMIT 256

/* Zeroed, it is empty. */
struct phase_names {
	char *texts[PHASE_NAME_LIMIT];
	size_t count;
};

/* Adds the phases that ran in REACH, which SAMPLE ends. */
void phases_add(struct series *phases, struct phase_names *names, const struct sample *sample,
		struct reach reach);
void phase_names_free(struct phase_names *names);

/* Columns in which one phase ran. */
struct phase_band {
	int from;
	int to;
	const char *name;
};

/* The bands of SPAN in N_COLUMNS, ended by one without a name. The caller frees them. */
struct phase_band *phase_bands(const struct series *phases, const struct phase_names *names,
			       struct time_range span, int n_columns);
