/* SPDX-License-Identifier: MIT */
#include "util/signals.h"

#include <errno.h>
#include <signal.h>

#include "util/clock.h"
#include "util/macros.h"

static const int stop_signals[] = { SIGINT, SIGTERM, SIGHUP };
static volatile sig_atomic_t caught;

static void note_stop(int number)
{
	caught = number;
}

void signals_catch_stop(void)
{
	const struct sigaction action = { .sa_handler = note_stop };

	for (size_t i = 0; i < ARRAY_SIZE(stop_signals); i++) {
		struct sigaction inherited;

		if (sigaction(stop_signals[i], NULL, &inherited) == 0 &&
		    inherited.sa_handler != SIG_IGN)
			sigaction(stop_signals[i], &action, NULL);
	}
}

bool signals_stopping(void)
{
	return caught;
}

void signals_finish(void)
{
	if (!caught)
		return;
	signal(caught, SIG_DFL);
	raise(caught);
	/* As pid 1 of a container, we are not killed by that. */
	exit(128 + caught);
}

int signals_poll(struct pollfd *fds, size_t n_fds, int64_t timeout)
{
	const int64_t wait = MAX(timeout, 0);
	const struct timespec limit = { .tv_sec = MIN(wait / SECOND, INT32_MAX),
					.tv_nsec = wait % SECOND * 1000 };
	sigset_t stops, before;
	int ready = -1;

	/* A signal that slips in here is seen when a short wait ends, which is soon enough. */
	if (wait <= 100 * MILLISECOND) {
		if (!caught)
			ready = ppoll(fds, n_fds, &limit, NULL);
		return ready < 0 ? -EINTR : ready;
	}

	sigemptyset(&stops);
	for (size_t i = 0; i < ARRAY_SIZE(stop_signals); i++)
		sigaddset(&stops, stop_signals[i]);
	sigprocmask(SIG_BLOCK, &stops, &before);
	if (!caught)
		ready = ppoll(fds, n_fds, &limit, &before);
	sigprocmask(SIG_SETMASK, &before, NULL);
	return ready < 0 ? -EINTR : ready;
}
