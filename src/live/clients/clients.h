/* SPDX-License-Identifier: MIT */
/*
 * Who is using the GPUs. This folder runs in the main process, and the scan of /proc in a helper.
 * For each sample, clients.c asks gpu-clients.c how deeply each GPU must be scanned, and has
 * linux/proc scan. accounting.c makes clients of the result, with rates from load.c. Then
 * gpu-totals.c fills the GPUs' rows and client-rows.c adds the clients' rows. For --let-sleep,
 * activity.c judges a scan of its own, which is taken before the GPUs are read.
 */
#pragma once

#include "live/sampler.h"

/* REQUEST must outlive the result. Touches nothing yet. */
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
bool clients_collect(struct clients *clients, struct gpu_list *gpu_list, struct sample *sample,
		     bool known_only);
/* Where the last clients_collect() got ENTRY's FIELD from; NULL if it left the field alone. */
const char *clients_source(const struct gpu_entry *entry, enum gpu_field field);

/*
 * For --let-sleep: sets the activity of each selected entry that is left alone, from its clients'
 * work since the last call, using nothing that would wake the GPU or keep it awake.
 */
void clients_judge_activity(struct clients *clients, struct gpu_list *gpu_list, bool known_only);
/* Whether some GPU's load has had only its first reading, from a source not needed until then. */
bool clients_load_began(const struct gpu_list *gpu_list);
