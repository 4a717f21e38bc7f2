/* SPDX-License-Identifier: MIT */
/* The command that `record -- CMD` runs. There is at most one. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

/* The statuses of env, timeout and the shell. */
#define EXIT_WRAPPER_FAILED 125
#define EXIT_CANNOT_RUN 126
#define EXIT_NOT_FOUND 127

struct child {
	char **argv;
	pid_t pid;
	int gate;
	int wake_fd; /* readable when it may have ended */
	bool ended;
	int wait_status;
};

/*
 * Forks now, before gpuq has changed any signal, limit or descriptor that the command would
 * inherit. The child does nothing until it is released, and ends if gpuq does before that.
 */
void child_prepare(struct child *child, char **argv);
/* Returns false if the command cannot be run, which is reported. From now on, it gets our signals.
 */
bool child_release(struct child *child);
bool child_has_ended(struct child *child);
/* Waits for it, and returns its exit status. If a signal killed it, gpuq dies of the same. */
int child_finish(struct child *child);
