/* SPDX-License-Identifier: MIT */
/* Makes one event of the lines and sources that tell of the same, in bounded memory. */
#pragma once

#include "events/event.h"
#include "util/clock.h"

/* How long a stream waits for an event's other lines, and for the end of a reset. */
#define MERGER_HOLD (250 * MILLISECOND)
#define LONGEST_RESET MINUTE

/* GIVE gets each event once, in the order of their first lines unless a reset is held back. */
struct merger *merger_new(void (*give)(void *context, const struct event *event), void *context);
void merger_add(struct merger *merger, const struct event *event);
/*
 * Gives the events that arrived at least HOLD ago, except for the resets that may still end.
 * Returns whether any event is held back.
 */
bool merger_release(struct merger *merger, int64_t hold);
/* Gives the rest, and frees MERGER. If the log GOES_ON, a reset that is under way is no fault. */
void merger_finish(struct merger *merger, bool goes_on);
