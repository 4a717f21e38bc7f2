/* SPDX-License-Identifier: MIT */
/*
 * The recorded source, in the main process: recordings and CSV logs, one file after another, in
 * constant memory. sequence.c opens each file through file.c, which hands it to recording/reader.c
 * or csv/samples.c. history.c then keeps the samples and rows that were asked for, and has
 * interval.c infer the interval of files that state none.
 */
#pragma once

#include "model/source.h"

struct history_request {
	char *const *files; /* "-" is stdin */
	size_t n_files;
	const char *since; /* as the options take them, or NULL */
	const char *until;
	const char *devices;
	bool clients;
	bool clients_optional; /* files without clients are no error */
	bool partitions;
	bool needs_times; /* skip the samples that have none */
	bool needs_intervals; /* infer them, which delays the samples of a pipe */
	bool finds_statuses; /* these two are set by history_find_statuses() */
	bool spools_pipes;
	bool by_time; /* read the files in the order of their first samples, not as named */
	bool suggests_key; /* say which field tells GPUs apart, if they have no index */
};

/*
 * Dies on bad usage. Closing the source returns STATUS_IO if anything was damaged or unreadable,
 * and STATUS_NO_GPU if DEVICES matched nothing.
 */
struct source *history_source_open(const struct history_request *request);
/*
 * Before the first sample: asks for cmd.status in all of a run's samples, and not only in the last.
 * That takes a look ahead, for which a pipe is read to its end first if OF_PIPES, else left out.
 */
void history_find_statuses(struct source *source, bool of_pipes);
/* After the last sample: the NUMBER that a segment would have had, had the files been read as
 * named. */
int64_t history_segment_as_named(const struct source *source, int64_t number);
/* The GPU fields that any segment of a history's SOURCE has held so far. */
const struct field_set *history_fields(const struct source *source);

/* Whether two samples that are STEP apart have a gap between them, which nothing may bridge. */
bool history_is_gap(int64_t step, int64_t interval);
/*
 * A command's last sample comes whenever the command ends. Whether the STEP to that sample was so
 * short that its rates can be many times off.
 */
bool history_is_too_brief(int64_t step, const struct segment *segment);
