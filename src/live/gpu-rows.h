/* SPDX-License-Identifier: MIT */
/* Turns one GPU's answers into rows, and remembers what need not be asked twice. */
#pragma once

#include "live/dispatcher.h"
#include "model/table.h"

/* Zeroed, it knows nothing. */
struct gpu_cache {
	bool is_open;
	unsigned int generation;
	struct table known; /* one row, of the constant fields */
	struct field_set peeked; /* constants that peeking has had its turn at */
	struct field_set settled; /* constants that nothing will improve */
	struct job_result result; /* of the sample being taken */
};

/* Adds the fields that FIELDS are worked out from. */
void gpu_cache_add_inputs(struct field_set *fields);
/* The job that gets those of FIELDS that are not known yet. */
struct job gpu_cache_job(struct gpu_cache *gpu_cache, const struct entry *entry, size_t index,
			 const struct field_set *fields);
/* Adds the GPU's row from the answer, then its partitions', and notes their place in ENTRY. */
void gpu_cache_add_rows(struct gpu_cache *gpu_cache, struct entry *entry,
			const struct field_set *fields, struct table *table);
/* Makes the next job ask for everything again. */
void gpu_cache_forget(struct gpu_cache *gpu_cache);
void gpu_cache_free(struct gpu_cache *gpu_cache);

/* Where the answer's FIELD came from, or was looked for; NULL if nowhere. */
const char *gpu_cache_source(const struct gpu_cache *gpu_cache, enum gpu_field field);
/* Whether discovery alone gives FIELD. */
bool gpu_cache_knows_unasked(enum gpu_field field);
