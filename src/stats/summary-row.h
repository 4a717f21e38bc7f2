/* SPDX-License-Identifier: MIT */
/* One row of a summary, while it is being worked out: a group of GPUs or clients. */
#pragma once

#include "stats/statistic.h"
#include "stats/summary-schema.h"
#include "stats/tally.h"

/* A field of the rows that are summed up. */
struct input_field {
	size_t id;
	const struct field *field;
	bool adds_up; /* else a group has its highest member's value */
	bool with_percentiles;
};

/* What every group of a summary keeps. */
struct summary_plan {
	bool of_clients;
	bool itemized; /* a group is one GPU, or one process on one GPU */
	bool by_run; /* groups go by a field of runs, so time between two runs is in none */
	bool with_runs; /* groups keep a tally for each run too */
	int64_t every; /* the length of a window, or 0 */
	struct field_set outputs; /* of the summary schema */
	struct input_field labels[CLIENT_FIELD_COUNT];
	size_t n_labels;
	struct input_field gauges[CLIENT_FIELD_COUNT];
	size_t n_gauges;
};

void summary_plan_outputs(struct summary_plan *plan, const struct field_set *outputs);

struct summary_label {
	struct value value; /* owns its text */
	bool mixed;
};

struct tallies {
	struct tally **items;
	size_t count;
	size_t capacity;
};

/* A zeroed row is empty. */
struct summary_row {
	size_t order; /* in which the rows came */
	const char *host; /* of its first GPU */
	struct time_range window;
	struct summary_label *labels;
	struct statistic *gauges;
	struct tallies gpus;
	struct tallies runs;

	int64_t n_samples;
	int64_t missed;
	struct summary_label segment;
	struct summary_label phase;
	struct time_range span; /* in the positions of its GPUs' coverage */
	struct value start; /* the same by the wall clock */
	struct value end;
	double gpu_time;
	double busy_time;
	enum value_state busy_state;

	/* Of the sample at hand. */
	bool in_sample;
	struct value *sums;
	size_t n_rows; /* in SUMS */
	size_t last_place; /* of the last of them */
	int64_t row_weight;
	int64_t weight;
	int64_t step;
	bool has_sample;
};

/* Adds ENTRY to the sample at hand. TALLY is GROUP's, of the entry's GPU in all runs. */
void summary_row_add(struct summary_row *group, const struct summary_plan *plan,
		     const struct entry *entry, struct tally *tally);
/* Counts the sample at hand, once all its rows are added. */
void summary_row_end_sample(struct summary_row *group, const struct summary_plan *plan,
			    const struct stamp *stamp, const struct segment *segment);
/* Fills ROW, of the summary schema, with text that GROUP owns. */
void summary_row_fill(const struct summary_row *group, const struct summary_plan *plan,
		      struct value *row);
/* Whether GROUP's members differ in COLUMN, which is then missing. */
bool summary_row_is_mixed(const struct summary_row *group, const struct summary_plan *plan,
			  const struct summary_column *column);
void summary_row_free(struct summary_row *group, const struct summary_plan *plan);
