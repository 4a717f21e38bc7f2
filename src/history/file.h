/* SPDX-License-Identifier: MIT */
/* One file of history, of whichever kind it turns out to be. */
#pragma once

#include "history/history.h"

/* PATH is "-" for stdin. A file that cannot be read is reported, and has no samples. */
struct history_file *history_file_open(const char *path, const struct history_request *request);
/* Whether opening the same path again would give the same samples. */
bool history_file_is_regular(const char *path);
/* Fills SAMPLE, until the next call. SEGMENT's number counts from 1 within this file. */
bool history_file_next(struct history_file *file, struct sample *sample, struct segment *segment);
/* Returns STATUS_IO if anything was damaged or unreadable, which has been reported. */
enum status history_file_close(struct history_file *file);
