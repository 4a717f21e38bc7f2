/* SPDX-License-Identifier: MIT */
/* The recorded source: recordings and CSV logs, one file after another, in constant memory. */
#pragma once

#include "cli/options.h"
#include "model/source.h"
#include "util/status.h"

/* Reads the operands ("-" is stdin), as --since, --until, -d and --clients ask. */
struct history *history_open(const struct options *options);
/* The next sample, or NULL at the end. The caller may change it; it lasts until the next. */
struct sample *history_next(struct history *history);
/* The segment of the last sample. */
const struct segment *history_segment(const struct history *history);
/* The GPU fields that any segment so far holds. */
const struct field_set *history_fields(const struct history *history);
/*
 * Returns STATUS_IO if anything was damaged or unreadable, and STATUS_NO_GPU if -d matched
 * nothing. Either has been reported.
 */
enum status history_close(struct history *history);

/* Whether two samples that are STEP apart have a gap between them, which nothing may bridge. */
bool history_is_gap(int64_t step, int64_t interval);
/*
 * A command's last sample comes whenever it ends. Whether that was so short a STEP after the one
 * before that its rates can be many times off.
 */
bool history_is_too_brief(int64_t step, const struct segment *segment);
/* The place in SAMPLE of the row of CLIENT's partition, or else of its GPU; -1 if there is none. */
int history_gpu_of(const struct sample *sample, const struct value *client);
