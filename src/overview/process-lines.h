/* SPDX-License-Identifier: MIT */
/* The processes under a GPU's line. */
#pragma once

#include "format/line.h"
#include "model/table.h"

#define OVERVIEW_INDENT 4
#define OVERVIEW_GAP 2

/* Sorted by GPU, and then by memory and load, largest first. */
struct processes {
	struct process *items;
	size_t count;
	size_t user_width, pid_width, memory_width;
};

void processes_need(struct field_set *fields);
/* CLIENTS must outlive the result. */
struct processes processes_new(const struct table *clients, bool utf8);
void processes_free(struct processes *processes);

/*
 * Prints the processes of GPU INDEX by user, in at most QUOTA lines; the last sums up any that are
 * left. With a QUOTA of 0, that sum is added to LINE as it stands. LINE is ended in any case.
 */
void processes_print(const struct processes *processes, int64_t index, size_t quota,
		     struct line *line);
