/* SPDX-License-Identifier: MIT */
#include "util/signals.h"

#include <errno.h>
#include <signal.h>
#include <unistd.h>

#include "util/alloc.h"
#include "util/clock.h"
#include "util/macros.h"

#define ALARM_PERIOD 2
#define LAST_ALARM 4

static const int stop_signals[] = { SIGINT, SIGTERM, SIGHUP };
static volatile sig_atomic_t caught;
static volatile sig_atomic_t hurried;
static int64_t waited;
static struct {
	pid_t owner; /* helpers inherit this, and must leave FD alone */
	int fd;
	bool (*attend)(void);
	bool stopped;
} attended;

static void die_of(int number)
{
	signal(number, SIG_DFL);
	raise(number);
	/* As pid 1 of a container, we are not killed by that. */
	_exit(128 + number);
}

/* Interrupts a write that is blocked. A library that retries for ever gets a few seconds. */
static void on_alarm(UNUSED int number)
{
	if (++hurried > LAST_ALARM && caught)
		die_of(caught);
	alarm(ALARM_PERIOD);
}

void signals_hurry(void)
{
	if (hurried)
		return;
	hurried = 1;
	sigaction(SIGALRM, &(struct sigaction){ .sa_handler = on_alarm }, NULL);
	alarm(ALARM_PERIOD);
}

bool signals_hurried(void)
{
	return hurried;
}

static void note_stop(int number)
{
	caught = number;
	signals_hurry();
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
	return caught || attended.stopped;
}

void signals_attend(int fd, bool (*attend)(void))
{
	attended.owner = getpid();
	attended.fd = fd;
	attended.attend = attend;
}

void signals_finish(void)
{
	if (caught)
		die_of(caught);
}

int signals_idle(struct pollfd *fds, size_t n_fds, int64_t timeout)
{
	const int64_t wait = MAX(timeout, 0);
	const struct timespec limit = { .tv_sec = MIN(wait / SECOND, INT32_MAX),
					.tv_nsec = wait % SECOND * 1000 };
	sigset_t stops, before;
	int ready = -1;

	/* A signal that slips in here is seen when a short wait ends, which is soon enough. */
	if (wait <= 100 * MILLISECOND) {
		if (!signals_stopping())
			ready = ppoll(fds, n_fds, &limit, NULL);
		return ready < 0 ? -EINTR : ready;
	}

	sigemptyset(&stops);
	for (size_t i = 0; i < ARRAY_SIZE(stop_signals); i++)
		sigaddset(&stops, stop_signals[i]);
	sigprocmask(SIG_BLOCK, &stops, &before);
	if (!signals_stopping())
		ready = ppoll(fds, n_fds, &limit, &before);
	sigprocmask(SIG_SETMASK, &before, NULL);
	return ready < 0 ? -EINTR : ready;
}

static int poll_and_attend(struct pollfd *fds, size_t n_fds, int64_t timeout)
{
	AUTO(freep) struct pollfd *all = xcalloc(n_fds + 1, sizeof(*all));

	for (size_t i = 0; i < n_fds; i++)
		all[i] = fds[i];
	all[n_fds] = (struct pollfd){ .fd = attended.fd, .events = POLLIN };

	const int ready = signals_idle(all, n_fds + 1, timeout);
	for (size_t i = 0; i < n_fds; i++)
		fds[i] = all[i];
	if (ready >= 0 && !all[n_fds].revents)
		return ready;
	attended.stopped = attended.stopped || !attended.attend();
	return ready > 1 ? ready - 1 : -EINTR;
}

int signals_poll(struct pollfd *fds, size_t n_fds, int64_t timeout)
{
	const int64_t began = clock_monotonic();
	const int ready = attended.attend && attended.owner == getpid()
				  ? poll_and_attend(fds, n_fds, timeout)
				  : signals_idle(fds, n_fds, timeout);

	waited += MIN(clock_monotonic() - began, MAX(timeout, 0) + OVERRUN);
	return ready;
}

int64_t signals_time_waited(void)
{
	return waited;
}
