/* SPDX-License-Identifier: MIT */
/* Adds a segment to a recording, or sends one down a pipe. */
#pragma once

#include "history/history.h"
#include "util/status.h"

/*
 * PATH is "-" for stdout. DEADLINE is the longest wait for the file's lock. Returns NULL if the
 * file cannot be used, or is not a recording, which is reported.
 */
struct writer *writer_open(const char *path, const struct segment *segment, int64_t deadline);
/* Returns false when the output has ended or failed. */
bool writer_add(struct writer *writer, const struct sample *sample);
/* Returns STATUS_IO if the output failed, which has been reported. A closed pipe is no failure. */
enum status writer_close(struct writer *writer);
