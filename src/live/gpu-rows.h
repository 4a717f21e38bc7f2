/* SPDX-License-Identifier: MIT */
/* Turns one GPU's answers into rows, and remembers what need not be asked twice. */
#pragma once

#include "live/dispatcher.h"
#include "model/table.h"

/* Zeroed, it knows nothing. */
struct dossier {
	bool is_open;
	unsigned int generation;
	struct table known; /* one row, of the constant fields */
	struct field_set peeked; /* constants that peeking has had its turn at */
	struct field_set settled; /* constants that nothing will improve */
	struct answer answer; /* of the sample being taken */
};

/* Adds the fields that FIELDS are worked out from. */
void dossier_add_inputs(struct field_set *fields);
/* The job that gets those of FIELDS that are not known yet. */
struct job dossier_job(struct dossier *dossier, const struct member *member, size_t index,
		       const struct field_set *fields);
/* Adds the GPU's row from the answer, then its partitions', and notes their place in MEMBER. */
void dossier_add_rows(struct dossier *dossier, struct member *member,
		      const struct field_set *fields, struct table *table);
/* Makes the next job ask for everything again. */
void dossier_forget(struct dossier *dossier);
void dossier_free(struct dossier *dossier);

/* Where the answer's FIELD came from, or was looked for; NULL if nowhere. */
const char *dossier_source(const struct dossier *dossier, enum gpu_field field);
/* Whether discovery alone gives FIELD. */
bool dossier_knows_unasked(enum gpu_field field);
