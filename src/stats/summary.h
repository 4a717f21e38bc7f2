/* SPDX-License-Identifier: MIT */
/*
 * Sums up any number of samples in a row for each GPU, client or group, in the main process.
 * summary.c hands each sample to tracked-gpu.c, which keeps every GPU's time (coverage.c) and
 * energy (energy.c). step.c cuts a GPU's step into phases and windows, and sharing.c divides it
 * among clients. Each piece then goes to its group in summary-row.c, which has a tally.c for each
 * GPU and for each of the runs (runs.c), and a statistic.c for each gauge. summary-schema.c names
 * the columns. downsample.c, for replay --every, shares only statistic.c with these.
 */
#pragma once

#include "history/history.h"

/* One schema serves the rows of every kind of summary. */
const struct schema *summary_schema(void);

/* GROUP_BY is as -g takes it, or NULL; a bad name is a usage error. EVERY may be 0. */
struct summary *summary_new(const char *group_by, bool of_clients, int64_t every);
void summary_free(struct summary *summary);
/* Whether -g takes that field of the summary schema. */
bool summary_can_group_by(size_t id);

/* Whether SUMMARY is of clients: as asked, or because it groups by a client field. */
bool summary_is_of_clients(const struct summary *summary);
/* Whether a row is one GPU or one process, and not the sum of several. */
bool summary_is_itemized(const struct summary *summary);

/* Whether -g has label, file, phase, cmd or cmd.status. */
bool summary_is_by_run(const struct summary *summary);
bool summary_is_by_segment(const struct summary *summary);
/* Whether the samples must have cmd.status before the command ends. */
bool summary_is_by_status(const struct summary *summary);

/* Before the first sample: the FIELDS to work out, which if LIVE may need command-usage.h. */
void summary_want(struct summary *summary, const struct field_set *fields, bool live);
/* Adds the fields of the client schema that the wanted ones need; true if client rows too. */
bool summary_needs(const struct summary *summary, struct field_set *fields);

void summary_add(struct summary *summary, const struct sample *sample,
		 const struct segment *segment);
/* After the last sample: gives the segments replay's numbers, so that they can be used there. */
void summary_renumber_segments(struct summary *summary, const struct source *source);
/* Once, after the last sample. Gives the first LIMIT rows, which last until the next are taken. */
struct table *summary_finish(struct summary *summary, size_t limit);
/* Replaces them with the next LIMIT rows; false if there are no more. */
bool summary_next_rows(struct summary *summary, size_t limit);
/* Says on stderr if a row lacks one of the FIELDS that -w tests because its members differ. */
void summary_check_filter(const struct summary *summary, const struct field_set *fields);
