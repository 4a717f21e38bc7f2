/* SPDX-License-Identifier: MIT */
/* Turns one GPU's answers into rows, and remembers what need not be asked twice. */
#pragma once

#include "live/gpu-list.h"

/* Adds the fields that FIELDS are worked out from. */
void gpu_rows_add_inputs(struct field_set *fields);
/* The job that gets those of FIELDS that ENTRY's cache lacks. */
struct job gpu_rows_job(struct gpu_entry *entry, size_t index, const struct field_set *fields);
/* Adds the GPU's row from ENTRY's result, then its partitions', and notes their place in ENTRY. */
void gpu_rows_add(struct gpu_entry *entry, const struct field_set *fields, struct table *table);

/* Where RESULT's FIELD came from, or was looked for; NULL if nowhere. */
const char *gpu_rows_source(const struct job_result *result, enum gpu_field field);
/* Whether discovery alone gives FIELD. */
bool discovery_gives(enum gpu_field field);
