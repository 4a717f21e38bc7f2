/* SPDX-License-Identifier: MIT */
/*
 * --let-sleep. Reading a sensor restarts the autosuspend timer, so whether a GPU is idle has to be
 * judged without it: from its clients, from the load last read, and from whether it stays awake.
 */
#pragma once

#include "model/value.h"

struct gpu_entry;

/* Zeroed before the first sample. */
struct idle_guess {
	bool in_use; /* at the last reading */
	bool was_idle; /* at the last reading, and it has not slept since */
	int64_t quiet_since; /* 0 unless the GPU is being left alone */
};

/* Whether a GPU that could suspend may be left alone, unless its clients turn out to be busy. */
bool idle_guess_is_due(const struct idle_guess *idle_guess, int64_t now);
/* Updates ENTRY's guess after a sample. UTIL is the GPU's load in that sample. */
void idle_guess_observe(struct gpu_entry *entry, struct value util, int64_t now);
