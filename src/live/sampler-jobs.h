/* SPDX-License-Identifier: MIT */
/* The sampler's state, and one round of jobs for the selected GPUs. */
#pragma once

#include "live/dispatcher.h"
#include "live/gpu-rows.h"
#include "live/sampler.h"

struct sampler {
	struct sampler_request request;
	struct field_set fields; /* the fields asked for, and their inputs */
	unsigned int extras;
	enum status status;

	struct gpu_list gpu_list;
	bool has_listed[LIBRARY_COUNT]; /* that library has been asked for its GPUs */
	struct device_filter *filter;
	bool chose_partitions; /* -d named a partition and not its GPU */

	struct dispatcher *dispatcher;
	struct clients *clients;
	struct event_counts *event_counts;
	struct hotplug *hotplug;
	struct sample sample;
	int64_t waited_before; /* signals_time_waited(), as of the last sample's time */
};

#define FOREACH_SELECTED(i, sampler)                                   \
	for (size_t i = 0; (i) < (sampler)->gpu_list.n_entries; (i)++) \
		if ((sampler)->gpu_list.entries[i].selected)

/* Leaves each entry's result. Without ASK, the GPUs are taken to be active. */
void sampler_run_jobs(struct sampler *sampler, enum job_kind kind, const struct field_set *fields,
		      unsigned int extras, bool ask);
/* Starts the sample anew, with the GPU rows from the entries' results. */
void sampler_make_rows(struct sampler *sampler, const struct field_set *fields,
		       const struct stamp *stamp);
/* Waits out the window between the two readings of a rate. */
void sampler_pause(const struct sampler *sampler);
/* For --let-sleep: marks the GPUs that this sample leaves alone. */
void sampler_choose_left_alone(struct sampler *sampler, bool may_pause);
