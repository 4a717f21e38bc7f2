/* SPDX-License-Identifier: MIT */
/* SIGINT, SIGTERM and SIGHUP end gpuq between rows: they set a flag, and interrupt waits. */
#pragma once

#include <poll.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Starts catching them, except those that were inherited as ignored. */
void signals_catch_stop(void);
bool signals_stopping(void);
/*
 * From now on, signals_poll() in this process calls ATTEND whenever FD is readable or a signal
 * comes. If that returns false, gpuq is stopping as after a stop signal, but does not die of one.
 */
void signals_attend(int fd, bool (*attend)(void));
/*
 * From now on, an output whose reader has stalled is given up. A stop signal does this too.
 * Safe in a signal handler. Takes over SIGALRM.
 */
void signals_hurry(void);
bool signals_hurried(void);
/* If a stop signal was caught, dies of it, so that the caller's shell sees what happened. */
void signals_finish(void);

/*
 * poll() for at most TIMEOUT, without losing a stop signal that came just before.
 * Returns the number of ready descriptors, 0 at the timeout, or -EINTR after any signal.
 */
int signals_poll(struct pollfd *fds, size_t n_fds, int64_t timeout);
/* The same for the time between samples, which signals_time_waited() leaves out. */
int signals_idle(struct pollfd *fds, size_t n_fds, int64_t timeout);

/* A wait that overruns by more was not the timer's doing: gpuq was stopped, frozen or starved. */
#define OVERRUN (20 * MILLISECOND)
/* How long signals_poll() has waited in all, for GPUs, scans and locks; without its overruns. */
int64_t signals_time_waited(void);
