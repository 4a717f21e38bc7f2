/* SPDX-License-Identifier: MIT */
/* The command that `record -- CMD` runs. There is at most one. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#include "util/wake.h"

/* The statuses of env, timeout and the shell. */
#define EXIT_WRAPPER_FAILED 125
#define EXIT_CANNOT_RUN 126
#define EXIT_NOT_FOUND 127

struct child {
	char **argv;
	pid_t pid;
	int socket; /* the path of the marks, sent here, starts the command; an errno comes back if
		       exec fails */
	const struct wake *wake; /* sent when the child may have ended */
	bool ended;
	int wait_status;
	int64_t started_at; /* on the boot clock */
	int64_t ended_at;
};

/*
 * Forks now, before gpuq has changed any signal, limit or descriptor that the command would
 * inherit. The child does nothing until it is released, and ends if gpuq does before that.
 */
void child_prepare(struct child *child, char **argv);
/*
 * Starts the command with MARKS in GPUQ_MARKS, and forwards gpuq's signals to it from now on.
 * Returns false if the command cannot be run, which is reported.
 */
bool child_release(struct child *child, const char *marks);
bool child_has_ended(struct child *child);
/* Once the command has ended: its exit status, or 128 plus the signal that killed it. */
int child_status(const struct child *child);
/* Waits for the command and returns its exit status, or dies of the signal that killed it. */
int child_finish(struct child *child);
