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
	int socket; /* a byte sent here starts the command; an errno comes back if exec fails */
	int wake_fd; /* readable when the child may have ended */
	bool ended;
	int wait_status;
};

/*
 * Forks now, before gpuq has changed any signal, limit or descriptor that the command would
 * inherit. The child does nothing until it is released, and ends if gpuq does before that.
 */
void child_prepare(struct child *child, char **argv);
/*
 * Starts the command, and forwards gpuq's signals to it from now on. Returns false if the command
 * cannot be run, which is reported.
 */
bool child_release(struct child *child);
bool child_has_ended(struct child *child);
/* Waits for the command and returns its exit status, or dies of the signal that killed it. */
int child_finish(struct child *child);
