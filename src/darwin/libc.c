/* SPDX-License-Identifier: MIT */
#include "darwin/libc.h"

#include <ctype.h>
#include <search.h>
#include <stdbool.h>
#include <sys/ioctl.h>
#include <sys/select.h>

#include "util/macros.h"

void *memrchr(const void *bytes, int byte, size_t length)
{
	const unsigned char *start = bytes;

	while (length--)
		if (start[length] == (unsigned char)byte)
			return (void *)(uintptr_t)(start + length);
	return NULL;
}

int pipe2(int ends[2], int flags)
{
	if (pipe(ends) < 0)
		return -1;
	for (int i = 0; i < 2; i++) {
		fcntl(ends[i], F_SETFD, flags & O_CLOEXEC ? FD_CLOEXEC : 0);
		fcntl(ends[i], F_SETFL, flags & O_NONBLOCK);
	}
	return 0;
}

/* What is readable and yet has nothing to read has reached its end. */
static bool has_hung_up(int fd)
{
	int waiting = 0;

	return ioctl(fd, FIONREAD, &waiting) < 0 || !waiting;
}

/* By pselect(), since the poll() of macOS does not support devices, and so no terminal. */
int ppoll(struct pollfd *fds, nfds_t n_fds, const struct timespec *limit, const sigset_t *mask)
{
	fd_set readable, writable;
	int end = 0, n_ready = 0;

	FD_ZERO(&readable);
	FD_ZERO(&writable);
	for (struct pollfd *at = fds; n_fds && at < fds + n_fds; at++) {
		at->revents = 0;
		if (at->fd >= FD_SETSIZE) {
			errno = EINVAL;
			return -1;
		}
		if (at->fd >= 0)
			FD_SET(at->fd, at->events & POLLOUT ? &writable : &readable);
		end = MAX(end, at->fd + 1);
	}
	if (pselect(end, &readable, &writable, NULL, limit, mask) < 0)
		return -1;
	for (struct pollfd *at = fds; n_fds && at < fds + n_fds; at++) {
		if (at->fd >= 0 && FD_ISSET(at->fd, &writable))
			at->revents = POLLOUT;
		if (at->fd >= 0 && FD_ISSET(at->fd, &readable))
			at->revents = (short)((at->events & POLLIN) |
					      (has_hung_up(at->fd) ? POLLHUP : 0));
		n_ready += at->revents != 0;
	}
	return n_ready;
}

int poll(struct pollfd *fds, nfds_t n_fds, int milliseconds)
{
	const struct timespec limit = { milliseconds / 1000, milliseconds % 1000 * 1000000L };

	return ppoll(fds, n_fds, milliseconds < 0 ? NULL : &limit, NULL);
}

static _Thread_local struct sorting {
	int (*compare)(const void *a, const void *b, void *context);
	void *context;
} sorting;

static int compare_in_context(const void *a, const void *b)
{
	return sorting.compare(a, b, sorting.context);
}

/* The one of macOS takes its arguments in another order, and so does its COMPARE. */
void qsort_r(void *items, size_t count, size_t size,
	     int (*compare)(const void *a, const void *b, void *context), void *context)
{
	const struct sorting outer = sorting;

	sorting = (struct sorting){ compare, context };
	qsort(items, count, size, compare_in_context);
	sorting = outer;
}

void *reallocarray(void *old, size_t count, size_t size)
{
	return __builtin_mul_overflow(count, size, &size) ? NULL : realloc(old, size);
}

char *strchrnul(const char *text, int character)
{
	return strchr(text, character) ?: strchr(text, '\0');
}

/* Runs of digits count as numbers, and as fractions if they begin with 0. */
int strverscmp(const char *a, const char *b)
{
	static const char digits[] = "0123456789";
	size_t at = 0, run = 0;

	for (; a[at] && a[at] == b[at]; at++)
		if (!isdigit((unsigned char)a[at]))
			run = at + 1;

	const size_t in_a = strspn(a + run, digits), in_b = strspn(b + run, digits);
	if (in_a && in_b && in_a != in_b) {
		if (a[run] != '0' && b[run] != '0')
			return in_a < in_b ? -1 : 1;
		if (strspn(a + run, "0") >= at - run && MIN(in_a, in_b) == at - run)
			return in_a < in_b ? 1 : -1;
	}
	return (unsigned char)a[at] - (unsigned char)b[at];
}

static int match_any(UNUSED const void *a, UNUSED const void *b)
{
	return 0;
}

void tdestroy(void *root, void (*freefct)(void *key))
{
	while (root) {
		void *key = *(void **)root;

		tdelete(key, &root, match_any);
		freefct(key);
	}
}
