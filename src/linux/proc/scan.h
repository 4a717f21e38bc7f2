/* SPDX-License-Identifier: MIT */
/* The scan of /proc, inside its helper. This thread decides what to read, and workers read it. */
#pragma once

#include "linux/proc/process-table.h"
#include "linux/proc/scan-rocm.h"

/* Zeroed, it has seen nothing. */
struct scan {
	struct thread_pool *pool;
	struct process_table processes;
	struct rocm rocm;
	struct proc_visibility visibility;
	bool lists_descriptors; /* of every process, and not just of listed ones */
	bool surveyed_all; /* there has been a scan of every process */

	/* Of the latest scan. */
	const struct scan_request *scan_request;
	int error;
	pid_t absent_root;
};

/*
 * Brings the processes up to date as far as SCAN_REQUEST needs. It calls PROGRESS every few tens of
 * milliseconds, and gives each process the deadline, so that a big host is not a stuck one.
 */
void scan_run(struct scan *scan, const struct scan_request *scan_request,
	      void (*progress)(void *context), void *context);
/* Whether PROCESS has a place in the answer. */
bool scan_concerns(const struct scan *scan, const struct process *process);
/* An unread handle for each descriptor that matters. GPU_FDS has room for all; returns how many. */
size_t scan_gpu_fds(const struct scan *scan, const struct process *process, struct gpu_fd *gpu_fds);
