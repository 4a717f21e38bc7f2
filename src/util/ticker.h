/* SPDX-License-Identifier: MIT */
/* An absolute schedule: no drift, and a late tick is skipped, never made up. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Set the first three, and zero the rest. */
struct ticker {
	int64_t interval; /* 0 for a single sample */
	int64_t count; /* of samples; 0 for no limit */
	int64_t duration; /* 0 for no limit */

	int64_t taken;
	int64_t start;
	int64_t tick; /* the number of the last tick that was due */
	int64_t missed; /* ticks skipped just before it */
};

enum ticker_event {
	TICKER_DUE,
	TICKER_ENDED, /* by count, duration or a stop signal */
	TICKER_INTERRUPTED, /* FD is readable, or another signal came; wait again */
};

/* Waits for the next tick; the first is due at once. FD may be -1. */
enum ticker_event ticker_wait(struct ticker *ticker, int fd);
/* Counts a sample as taken at WHEN, on the boot clock. */
void ticker_mark(struct ticker *ticker, int64_t when);
