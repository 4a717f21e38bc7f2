/* SPDX-License-Identifier: MIT */
/* The scan of /proc, inside its helper. This thread decides what to read, and workers read. */
#pragma once

#include "linux/proc/process-table.h"
#include "linux/proc/scanner.h"

/* KFD's own accounts of ROCm processes. Anyone may read them, and that wakes nothing. */
struct rocm {
	struct kfd_topology topology;
	unsigned int epoch;
	int64_t topology_expires;

	struct rocm_use *uses;
	size_t n_uses;
	size_t capacity;
};

/* A zeroed struct has seen nothing. */
struct scan {
	struct thread_pool *pool;
	struct process_table processes;
	struct rocm rocm;
	struct proc_visibility visibility;
	bool lists_descriptors; /* of every process, and not just of listed ones */
	bool scanned_all; /* there has been a scan of every process */

	/* Of the latest scan. */
	const struct scan_request *request;
	int error;
	pid_t absent_root;
};
