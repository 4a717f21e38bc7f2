/* SPDX-License-Identifier: MIT */
#pragma once

enum status {
	STATUS_OK = 0,
	STATUS_NOT_HELD = 1, /* check or wait did not hold, or doctor found a fault */
	STATUS_USAGE = 2,
	STATUS_UNANSWERED = 3, /* a GPU was lost or timed out */
	STATUS_NO_GPU = 4,
	STATUS_IO = 5,
};

/* Of two statuses, the one to exit with: the first of 2, 5, 4, 3, 1. */
static inline enum status status_worst(enum status a, enum status b)
{
	if (a == STATUS_USAGE || b == STATUS_USAGE)
		return STATUS_USAGE;
	return a > b ? a : b;
}
