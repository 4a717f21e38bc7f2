/* SPDX-License-Identifier: MIT */
/*
 * --let-sleep. Reading a sensor restarts the autosuspend timer, so whether a GPU is idle has to be
 * judged without it: from its clients, from the load last read, and from whether it stays awake.
 */
#pragma once

#include "live/gpu-list.h"

/* Zeroed, it has seen nothing of the GPU. */
struct idle_guess {
	bool in_use; /* when it was last read */
	int64_t quiet_since; /* 0 unless it is being left alone */
};

/* Whether a GPU that could suspend may be left alone, unless its clients turn out to be busy. */
bool idle_guess_is_due(const struct idle_guess *idle_guess, int64_t now);
/* Takes note of how the sample went. UTIL is the GPU's load in it. */
void idle_guess_observe(struct idle_guess *idle_guess, const struct entry *entry, struct value util,
			int64_t now);
