/* SPDX-License-Identifier: MIT */
/* The sampler's insides: its state, and one round of jobs for the selected GPUs. */
#pragma once

#include "live/gpu-rows.h"
#include "live/idle-guess.h"
#include "live/sampler.h"

/* What the sampler keeps for each member of the roster. */
struct record {
	struct dossier dossier;
	struct rest rest;
	bool held; /* a helper may have its files, nodes or perf events open */
	bool is_current; /* its last answer stands, and it is not asked */
};

struct sampler {
	struct sampler_request request;
	struct field_set fields; /* those asked for, and those that they come from */
	unsigned int extras;
	enum status status;

	struct roster roster;
	bool took_census;
	struct record *records;
	size_t n_records;
	struct device_filter *filter;
	bool chose_partitions; /* -d named a partition and not its GPU */

	struct collector *collector;
	struct clients *clients;
	struct hotplug *hotplug;
	struct sample sample;
};

#define FOREACH_SELECTED(i, sampler)                                 \
	for (size_t i = 0; (i) < (sampler)->roster.n_members; (i)++) \
		if ((sampler)->roster.members[i].selected)

/* Gives every member of the roster a record and a place with the collector. */
void round_make_room(struct sampler *sampler);
/* Leaves the answers in the dossiers. Without ASK, the GPUs are taken to be active. */
void round_ask(struct sampler *sampler, enum job_kind kind, const struct field_set *fields,
	       unsigned int extras, bool ask);
/* Starts the sample anew, with the GPU rows from those answers. */
void round_make_rows(struct sampler *sampler, const struct field_set *fields,
		     const struct stamp *stamp);
/* Waits out the window between the two readings of a rate. */
void round_pause(const struct sampler *sampler);
/* For --let-sleep: marks the GPUs that this sample leaves alone. */
void round_choose_resting(struct sampler *sampler, bool may_pause);
