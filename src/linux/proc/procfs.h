/* SPDX-License-Identifier: MIT */
/* The files of one process. Any read may block, so the main process makes none. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

#include "model/value.h"

struct process_stat {
	bool known;
	bool zombie;
	bool kernel_thread;
	bool later_thread; /* /proc answers to a thread's id too, though it does not list it */
	bool has_threads; /* besides the first */
	pid_t parent;
	int64_t start; /* in clock ticks since boot; with the pid, it identifies a process */
	int64_t cpu_time;
	char name[16];
};

/*
 * Reads up to SIZE - 1 bytes of /proc/PID/FILE, and adds a NUL.
 * Returns the length or a negative errno.
 */
ssize_t procfs_read(pid_t pid, const char *file, char *text, size_t size);
/* Whether the errno says no more than that a process or descriptor has gone. */
bool procfs_is_gone(int error);
/* What the errno means for a value. */
enum value_state procfs_reason(int error);

bool procfs_parse_stat(const char *text, struct process_stat *stat);
/* Returns false if there is no such process. STAT is not known if it could not be read. */
bool procfs_read_stat(pid_t pid, struct process_stat *stat);
/* Whether LATER, read after EARLIER under the same pid, is of the same process. */
bool procfs_same_process(const struct process_stat *earlier, const struct process_stat *later);
/* Whether the process is known to have started less than AGE ago. Never blocks. */
bool procfs_is_younger(const struct process_stat *stat, int64_t age);

/* How much of the machine's processes this /proc shows. No error reveals these gaps. */
struct proc_visibility {
	bool native; /* this /proc has the pids that our system calls take */
	bool namespaced; /* this /proc shows one PID namespace, not the whole machine */
	bool hidden; /* hidepid leaves other users' processes out */
};

void proc_visibility_examine(struct proc_visibility *visibility);
