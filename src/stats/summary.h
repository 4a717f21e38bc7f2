/* SPDX-License-Identifier: MIT */
/* Sums up any number of samples in a row for each GPU, client or group of them. */
#pragma once

#include "history/history.h"

/* One schema serves all of those rows. */
const struct schema *summary_schema(void);

/* GROUP_BY is as -g takes it, or NULL; a fault in it is a usage error. */
struct summary *summary_new(const char *group_by, bool of_clients);
void summary_free(struct summary *summary);

/* Whether it sums up clients: as asked, or because it groups by a field of theirs. */
bool summary_is_of_clients(const struct summary *summary);
/* Whether a row is one GPU or one process, and not the sum of several. */
bool summary_is_itemized(const struct summary *summary);

/* Before the first sample: the FIELDS to work out. Live clients give a wrapped command's share. */
void summary_want(struct summary *summary, const struct field_set *fields, bool live);
/* Adds the fields of the client schema that those take. Returns whether they take client rows. */
bool summary_needs(const struct summary *summary, struct field_set *fields);

void summary_add(struct summary *summary, const struct sample *sample,
		 const struct segment *segment);
/* Once, after the last sample. The rows last as long as SUMMARY. */
struct table *summary_finish(struct summary *summary);
