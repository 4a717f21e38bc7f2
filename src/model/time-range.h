/* SPDX-License-Identifier: MIT */
#pragma once

#include <stdint.h>

/* In microseconds; its length is TO - FROM. */
struct time_range {
	int64_t from;
	int64_t to;
};
