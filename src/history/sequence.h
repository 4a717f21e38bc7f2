/* SPDX-License-Identifier: MIT */
/* The samples of several files, one file after another, each with its file and segment. */
#pragma once

#include "history/history.h"

/* REQUEST stays the caller's, and may change until the first sample. */
struct sequence *sequence_open(const struct history_request *request);
/* The next sample, which lasts until the one after; NULL at the end or after a stop signal. */
struct sample *sequence_next(struct sequence *sequence, struct segment *segment);
bool sequence_has_ended(const struct sequence *sequence);
/* As history_segment_as_named(). */
int64_t sequence_segment_as_named(const struct sequence *sequence, int64_t number);
/* Returns STATUS_IO if anything was damaged or unreadable, which has been reported. */
enum status sequence_close(struct sequence *sequence);
