/* SPDX-License-Identifier: MIT */
/* The scan of /proc, inside its helper. This thread decides what to read, and workers read it. */
#pragma once

#include "linux/proc/process-table.h"
#include "linux/proc/scanner.h"

/* KFD's own accounts of ROCm processes. Anyone may read them, and that wakes nothing. */

/* Zeroed, it is empty. */
struct rocm {
	struct kfd_topology topology;
	unsigned int epoch;
	int64_t topology_expires;

	struct rocm_use *uses;
	size_t n_uses;
	size_t capacity;
};

/* Reads them anew, if SCAN_REQUEST is about any AMD GPU. */
void rocm_read(struct rocm *rocm, const struct scan_request *scan_request);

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

/* Turns what the scan has found into a scan. */

/* Appends the packed scan of SCAN's latest request to OUT. */
void answer_pack(const struct scan *scan, struct buffer *out);
