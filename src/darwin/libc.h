/* SPDX-License-Identifier: MIT */
/*
 * The GNU C library's functions that gpuq uses and macOS lacks, or has with another meaning.
 * Every file of a macOS build includes this first.
 */
#pragma once

#include <errno.h>
#include <fcntl.h>
#include <grp.h>
#include <locale.h>
#include <poll.h>
#include <signal.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <time.h>
#include <unistd.h>

#ifndef __GLIBC__
extern char **environ;
#endif

#undef O_PATH
#define O_PATH (O_RDONLY | O_NONBLOCK)
#undef SIGPWR
#define SIGPWR SIGSYS /* only ever in a list of fatal signals */
#undef TEMP_FAILURE_RETRY
#define TEMP_FAILURE_RETRY(call)                                 \
	({                                                       \
		long outcome;                                    \
		while ((outcome = (call)) < 0 && errno == EINTR) \
			continue;                                \
		outcome;                                         \
	})

#define getrandom(bytes, size, flags) (getentropy(bytes, size) < 0 ? -1 : (ssize_t)(size))
#define secure_getenv(name) (getuid() == geteuid() && getgid() == getegid() ? getenv(name) : NULL)
/* Older releases lack the locale C.UTF-8, and all have this one. */
#define newlocale(mask, name, base) \
	(newlocale(mask, name, base) ?: newlocale(mask, "en_US.UTF-8", base))
/* These two serve only to explain why one of Linux's device nodes is refused. */
#define fgetgrent(file) NULL
#define group_member(gid) 0

#define memrchr darwin_memrchr
#define pipe2 darwin_pipe2
#define poll darwin_poll
#define ppoll darwin_ppoll
#define qsort_r darwin_qsort_r
#define reallocarray darwin_reallocarray
#define strchrnul darwin_strchrnul /* macOS has it only from 15.4 */
#define strverscmp darwin_strverscmp
#define tdestroy darwin_tdestroy

void *memrchr(const void *bytes, int byte, size_t length);
int pipe2(int ends[2], int flags);
int poll(struct pollfd *fds, nfds_t n_fds, int milliseconds);
int ppoll(struct pollfd *fds, nfds_t n_fds, const struct timespec *limit, const sigset_t *mask);
void qsort_r(void *items, size_t count, size_t size,
	     int (*compare)(const void *a, const void *b, void *context), void *context);
void *reallocarray(void *old, size_t count, size_t size);
char *strchrnul(const char *text, int character);
int strverscmp(const char *a, const char *b);
void tdestroy(void *root, void (*freefct)(void *key));
