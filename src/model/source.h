/* SPDX-License-Identifier: MIT */
/* Where samples come from: the live GPUs, recordings and logs, or any other kind of row. */
#pragma once

#include "model/table.h"
#include "util/status.h"

/* One run of the program that took the samples. Elapsed time starts anew in each. */
struct segment {
	int64_t number; /* from 1, across all the files */
	int64_t id; /* the same in every file that has a part of the run; 0 if unknown */
	int64_t interval; /* between samples, inferred if the file does not say; 0 if unknown */
	struct field_set fields; /* of the GPU schema: those that it holds */
	bool has_clients;
	bool wraps_command; /* its first sample was taken before the command started */
	bool is_single; /* one sample that states no interval, as from cron */
	size_t file; /* the place of its file among the operands */
};

/* A source embeds this as its first member. */
struct source {
	/* The next sample, or NULL at the end. The caller may change it; it lasts until the next.
	 */
	struct sample *(*next)(struct source *source);
	/* Frees the source. A status other than STATUS_OK has been reported. */
	enum status (*close)(struct source *source);
	struct segment segment; /* of the last sample */
};
