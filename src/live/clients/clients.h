/* SPDX-License-Identifier: MIT */
/* Who is using the GPUs. The scan of /proc runs in a helper, started when first needed. */
#pragma once

#include "live/sampler.h"

/* REQUEST outlives it. Touches nothing yet. */
struct clients *clients_open(const struct sampler_request *request);
void clients_close(struct clients *clients);

/* What the drivers must add to their readings for this request: a mask of enum reading_extra. */
unsigned int clients_reading_extras(const struct clients *clients);

/*
 * Runs after the GPU rows of each sample are made, and scans only if the request needs it. Adds
 * the client rows, and fills the GPU rows' client counts and the loads that their driver left
 * unsupported or denied. Rates are pending the first time. With KNOWN_ONLY, the second reading
 * of a window, it looks for no new clients. Returns false if the scan did not answer in time.
 */
bool clients_collect(struct clients *clients, const struct gpu_list *gpu_list,
		     struct sample *sample, bool known_only);
/* Where the last clients_collect() got FIELD of that GPU from; NULL if it did not fill it. */
const char *clients_source(const struct clients *clients, size_t index, enum gpu_field field);

/*
 * For --let-sleep: sets the activity of each selected entry that is left alone, from its clients'
 * work since the last call, using nothing that would wake it or keep it awake.
 */
void clients_judge_activity(struct clients *clients, struct gpu_list *gpu_list, bool known_only);
