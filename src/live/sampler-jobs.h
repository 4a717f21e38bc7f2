/* SPDX-License-Identifier: MIT */
/* The sampler's insides: its state, and one round of jobs for the selected GPUs. */
#pragma once

#include "live/gpu-rows.h"
#include "live/idle-guess.h"
#include "live/sampler.h"

/* What the sampler keeps for each entry of the GPU list. */
struct record {
	struct gpu_cache gpu_cache;
	struct idle_guess idle_guess;
	bool held; /* a helper may have its files, nodes or perf events open */
	bool is_current; /* its last answer stands, and it is not asked */
};

struct sampler {
	struct sampler_request request;
	struct field_set fields; /* those asked for, and those that they come from */
	unsigned int extras;
	enum status status;

	struct gpu_list gpu_list;
	bool library_has_listed;
	struct record *records;
	size_t n_records;
	struct device_filter *filter;
	bool chose_partitions; /* -d named a partition and not its GPU */

	struct dispatcher *dispatcher;
	struct clients *clients;
	struct hotplug *hotplug;
	struct sample sample;
};

#define FOREACH_SELECTED(i, sampler)                                   \
	for (size_t i = 0; (i) < (sampler)->gpu_list.n_entries; (i)++) \
		if ((sampler)->gpu_list.entries[i].selected)

/* Gives every entry of the GPU list a record and a place with the dispatcher. */
void sampler_make_room(struct sampler *sampler);
/* Leaves the answers in the caches. Without ASK, the GPUs are taken to be active. */
void sampler_run_jobs(struct sampler *sampler, enum job_kind kind, const struct field_set *fields,
		      unsigned int extras, bool ask);
/* Starts the sample anew, with the GPU rows from those answers. */
void sampler_make_rows(struct sampler *sampler, const struct field_set *fields,
		       const struct stamp *stamp);
/* Waits out the window between the two readings of a rate. */
void sampler_pause(const struct sampler *sampler);
/* For --let-sleep: marks the GPUs that this sample leaves alone. */
void sampler_choose_left_alone(struct sampler *sampler, bool may_pause);
