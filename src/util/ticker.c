/* SPDX-License-Identifier: MIT */
#include "util/ticker.h"

#include "util/clock.h"
#include "util/signals.h"

static bool has_ended(const struct ticker *ticker, int64_t tick)
{
	return signals_stopping() || !ticker->interval ||
	       (ticker->count && ticker->taken >= ticker->count) ||
	       (ticker->duration && tick * ticker->interval > ticker->duration);
}

enum ticker_event ticker_wait(struct ticker *ticker, int fd)
{
	if (!ticker->taken)
		return signals_stopping() ? TICKER_ENDED : TICKER_DUE;

	while (!has_ended(ticker, ticker->tick + 1)) {
		const int64_t now = clock_boot() - ticker->start;
		/* A tick that is over half an interval late would crowd the one after it. */
		const int64_t nearest = (now + ticker->interval / 2) / ticker->interval;
		const int64_t tick = nearest > ticker->tick ? nearest : ticker->tick + 1;
		const int64_t remaining = tick * ticker->interval - now;

		if (has_ended(ticker, tick))
			break;
		if (remaining <= 0) {
			ticker->missed = tick - ticker->tick - 1;
			ticker->tick = tick;
			return TICKER_DUE;
		}
		if (signals_idle(&(struct pollfd){ .fd = fd, .events = POLLIN }, 1, remaining))
			return signals_stopping() ? TICKER_ENDED : TICKER_INTERRUPTED;
	}
	return TICKER_ENDED;
}

void ticker_mark(struct ticker *ticker, int64_t when)
{
	if (!ticker->taken++)
		ticker->start = when;
}
