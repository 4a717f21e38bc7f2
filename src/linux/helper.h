/* SPDX-License-Identifier: MIT */
/*
 * A child process that touches devices for the main one, which must never block on them. A helper
 * has none of its parent's output or locks, ignores the terminal's signals, and dies with its
 * parent.
 */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

#include "util/buffer.h"
#include "util/clock.h"

#define HELPER_HEARTBEAT (100 * MILLISECOND)
/* The argument with which gpuq is executed as a helper. */
#define HELPER_WORD "__helper"

struct helper {
	pid_t pid; /* 0 while there is none */
	/* From platform_socket_pair(): send with MSG_NOSIGNAL. End of file: the helper died. */
	int fd;

	/* For helper_call(). HANDLE runs in the helper, and sees CONTEXT as it was at the fork. */
	void (*handle)(const void *context, const struct buffer *request, struct buffer *reply);
	const void *context;
	/*
	 * Instead of HANDLE, for libraries that are unsafe after a bare fork: platform_start()
	 * serves the calls. The helper inherits its parent's output, so that parent must be a
	 * helper too.
	 */
	bool is_executed;
	struct buffer inbox;
	bool overdue; /* the helper still owes a reply, which will be dropped */
};

/* Runs SERVE in a new helper, with its end of the socket. Returns 0 or a negative errno. */
int helper_start(struct helper *helper, void (*serve)(int fd, void *context), void *context);
/*
 * Sends REQUEST to HANDLE, starting the helper if need be, and waits PATIENCE for each packet of
 * the REPLY. Returns 0, -ETIMEDOUT, -EINTR when gpuq must stop, -EPIPE if the helper died, or why
 * none could be started. The helper is kept after a failure, until helper_stop().
 */
int helper_call(struct helper *helper, const struct buffer *request, struct buffer *reply,
		int64_t patience);
/* The other side of helper_call(), until FD ends. HELPER is a struct helper with a HANDLE. */
void helper_serve(int fd, void *helper);
/* From HANDLE: renews the caller's patience, at most once in each HELPER_HEARTBEAT. */
void helper_heartbeat(void);
/* Kills the helper, and waits only a moment: one that is stuck in the kernel is left behind. */
void helper_stop(struct helper *helper);
/* Lets the helpers that start from now on know the pids of later helpers too. */
void helper_share_own_pids(void);
/* Whether PID is gpuq's main process or one of its helpers. Works in a helper too. */
bool helper_is_ours(pid_t pid);
