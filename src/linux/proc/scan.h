/* SPDX-License-Identifier: MIT */
/* The scan of /proc, inside its helper. This thread decides what to read, and workers read it. */
#pragma once

#include "linux/proc/process-table.h"
#include "linux/proc/scan-rocm.h"

/* Zeroed, it has seen nothing. */
struct scan {
	struct pool *pool;
	struct processes processes;
	struct rocm rocm;
	struct view view;
	bool lists_descriptors; /* of every process, and not just of listed ones */
	bool surveyed_all; /* there has been a scan of every process */

	/* Of the latest scan. */
	const struct question *question;
	int error;
	pid_t absent_root;
};

/*
 * Brings the processes up to date as far as QUESTION needs. It calls PROGRESS every few tens of
 * milliseconds, and gives each process the deadline, so that a big host is not a stuck one.
 */
void scan_run(struct scan *scan, const struct question *question, void (*progress)(void *context),
	      void *context);
/* Whether PROCESS has a place in the answer. */
bool scan_concerns(const struct scan *scan, const struct process *process);
/* An unread handle for each descriptor that matters. HANDLES has room for all; returns how many. */
size_t scan_handles(const struct scan *scan, const struct process *process, struct handle *handles);
