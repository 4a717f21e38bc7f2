/* SPDX-License-Identifier: MIT */
#include "util/deadline.h"

#include "util/clock.h"

/* Without persistence mode, eight NVIDIA GPUs have taken 25 s to come up. */
static int64_t for_start = MINUTE;

void deadline_set(int64_t deadline)
{
	for_start = LOADING_FACTOR * deadline;
}

int64_t deadline_for_start(void)
{
	return for_start;
}
