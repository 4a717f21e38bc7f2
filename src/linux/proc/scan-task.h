/* SPDX-License-Identifier: MIT */
/*
 * One visit to one process, as a task for the pool. A task owns all that it reads and writes, so
 * the scan can go on without a task that never comes back.
 */
#pragma once

#include "linux/proc/scanner.h"
#include "util/thread-pool.h"

enum scan_task_kind {
	TASK_DESCRIPTORS,
	TASK_USAGE,
	TASK_DETAILS,
	TASK_KIND_COUNT,
};

struct scan_task {
	struct task base;
	enum scan_task_kind kind;
	pid_t pid;

	bool gone;
	bool denied;
	/* Read last, so all else is of the same process if that has the start time expected. */
	struct process_stat stat;

	union {
		struct {
			bool real_procfs;
			bool wants_descriptors;
			bool wants_stat; /* even of a process that holds no node */
			struct descriptors descriptors;
		} listing;
		struct {
			pid_t holder;
			bool namespaced;
			bool has_clock;
			clockid_t clock;
			int64_t unchanged_at; /* while the clock shows this, STAT stays as given */
			struct value cpu_time;
			int64_t time;
			/* Descriptors that have been closed are taken out. */
			struct gpu_fd *gpu_fds;
			struct scan_gpu *gpus; /* one for each of GPU_FDS as passed in */
			size_t n_gpu_fds;
		} usage;
		struct {
			unsigned int wanted;
			struct process_info details;
		} info;
	};
};

/* The part for KIND is zeroed, for the caller to fill. */
struct scan_task *scan_task_new(enum scan_task_kind kind, pid_t pid);
void scan_task_free(struct scan_task *task);

static inline void scan_task_freep(struct scan_task **task)
{
	scan_task_free(*task);
}

/* The CPU time on a process's clock, in nanoseconds; -1 if the process has gone. Never blocks. */
int64_t cpu_clock_read(clockid_t clock);
