/* SPDX-License-Identifier: MIT */
/* The fields of a GPU that come from the kernel's log: resets, xid and the internal event.*. */
#pragma once

#include "live/gpu-list.h"

#define FIRST_LOG_FIELD GPU_RESETS
#define LAST_LOG_FIELD GPU_EVENT_RECOVERED

static inline bool is_log_field(size_t field)
{
	return field >= FIRST_LOG_FIELD && field <= LAST_LOG_FIELD;
}

/* NULL, at no cost, unless FIELDS has one of those. */
struct event_counts *event_counts_open(const struct field_set *fields,
				       const struct gpu_list *gpu_list, bool is_stream);
/* Reads the records that are new, and fills the rows of the GPUs and their clients. COUNTS may be
 * NULL. Unless QUIET, says if records were lost. */
void event_counts_fill(struct event_counts *counts, struct sample *sample, bool quiet);
void event_counts_close(struct event_counts *counts);
