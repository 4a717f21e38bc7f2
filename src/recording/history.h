/* SPDX-License-Identifier: MIT */
/* The recorded source: recordings and CSV logs, one file after another, in constant memory. */
#pragma once

#include "cli/options.h"
#include "model/table.h"
#include "sys/status.h"

/* One run of the program that wrote the file. Elapsed time starts anew in each. */
struct segment {
	int64_t number; /* from 1, across all the files */
	int64_t interval; /* between samples; 0 if unknown */
	struct field_set fields; /* of the GPU schema: those that it holds */
	bool has_clients;
};

/* Reads the operands ("-" is stdin), as --since, --until, -d and --clients ask. */
struct history *history_open(const struct options *options);
/* The next sample, or NULL at the end. The caller may change it; it lasts until the next. */
struct sample *history_next(struct history *history);
/* The segment of the last sample. */
const struct segment *history_segment(const struct history *history);
/* Returns STATUS_IO if anything was damaged or unreadable, which has been reported. */
enum status history_close(struct history *history);
