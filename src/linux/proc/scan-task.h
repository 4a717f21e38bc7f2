/* SPDX-License-Identifier: MIT */
/*
 * One visit to one process, as a task for the pool. A probe owns all that it reads and writes, so
 * the scan can go on without one that never comes back.
 */
#pragma once

#include "linux/proc/scanner-survey.h"
#include "util/thread-pool.h"

enum probe_kind {
	PROBE_DESCRIPTORS,
	PROBE_USAGE,
	PROBE_DETAILS,
	PROBE_KIND_COUNT,
};

struct probe {
	struct task task;
	enum probe_kind kind;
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
			bool has_clock;
			clockid_t clock;
			int64_t unchanged_at; /* while the clock shows this, STAT stays as given */
			struct value cpu_time;
			int64_t time;
			/* Those that have been closed are taken out. */
			struct handle *handles;
			struct target *targets; /* one for each handle that is passed in */
			size_t n_handles;
		} usage;
		struct {
			unsigned int wanted;
			struct details details;
		} naming;
	};
};

/* Its own part is zeroed, for the caller to fill. */
struct probe *probe_new(enum probe_kind kind, pid_t pid);
void probe_free(struct probe *probe);

static inline void probe_freep(struct probe **probe)
{
	probe_free(*probe);
}

/* The CPU time on a process's clock, in nanoseconds; -1 if it has gone. Never blocks. */
int64_t cpu_clock_read(clockid_t clock);
