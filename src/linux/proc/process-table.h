/* SPDX-License-Identifier: MIT */
/* What the scan remembers of every process, so as not to look at an idle process again. */
#pragma once

#include "linux/proc/scan-task.h"

struct process {
	pid_t pid;

	/* While none of these members changes, the descriptors have not changed either. */
	uint64_t inode;
	bool has_clock;
	clockid_t clock;
	int64_t cpu_time;
	int64_t listing_expires; /* 0 forces a new listing */

	bool listed; /* by a library or KFD, for this scan */
	bool in_scope; /* of this scan */
	bool gone;
	bool denied;
	bool chosen;
	bool details_stale;
	struct process_stat stat; /* not kept for a process that nothing is asked about */
	struct descriptors descriptors;
	struct process_info details;
	struct scan_task *usage; /* from this scan, or NULL */
	/* Tasks that have not come back. Between scans, such a task is stuck. */
	const struct scan_task *tasks[TASK_KIND_COUNT];
};

/* A process that the caller named. */
struct root {
	pid_t pid;
	bool seen;
};

/* A zeroed struct is empty. */
struct process_table {
	struct process **list; /* by pid */
	size_t count;
	size_t capacity;

	int64_t last_pid; /* that the kernel had handed out, at the last enumeration */
	int64_t enumeration_expires;

	struct root *roots;
	size_t n_roots;
};

struct process *process_table_find(const struct process_table *processes, pid_t pid);
/* Finds the process, or adds it. */
struct process *process_table_get(struct process_table *processes, pid_t pid);
/*
 * Adds the processes that /proc lists, and marks the rest gone. Returns 0 or a negative errno. With
 * a NATIVE /proc a process that has ended may stay unmarked, since its clock will tell.
 */
int process_table_enumerate(struct process_table *processes, bool native);
void process_table_drop_gone(struct process_table *processes);

/*
 * Marks ROOTS and their descendants as chosen. They stay so, also as orphans, and a later process
 * with a root's pid is not. Returns a root that never existed, or 0.
 */
pid_t process_table_choose(struct process_table *processes, const pid_t *roots, size_t n_roots);
