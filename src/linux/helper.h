/* SPDX-License-Identifier: MIT */
/*
 * A child process that touches devices for the main one, which must never block on them. It has
 * none of its parent's output or locks, ignores the terminal's signals, and dies with its parent.
 */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

struct helper {
	pid_t pid; /* 0 while there is none */
	/* A SOCK_SEQPACKET socket to it: send with MSG_NOSIGNAL. End of file means that it died. */
	int fd;
};

/* Runs SERVE in a new helper, with its end of the socket. Returns 0 or a negative errno. */
int helper_start(struct helper *helper, void (*serve)(int fd, void *context), void *context);
/* Kills it, and waits only a moment: one that is stuck in the kernel is left behind. */
void helper_stop(struct helper *helper);
/* Lets the helpers that start from now on know of those that start after them. */
void helper_share_own_pids(void);
/* Whether PID is gpuq's main process or one of its helpers. Works in a helper too. */
bool helper_is_ours(pid_t pid);
