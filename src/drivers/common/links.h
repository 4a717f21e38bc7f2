/* SPDX-License-Identifier: MIT */
/* The part of reading NVLink and xGMI that no vendor does differently. */
#pragma once

#include "drivers/common/rate.h"
#include "drivers/reading.h"

/* Kept by a driver between readings. */
struct link_rates {
	struct rate tx[GPU_LINK_LIMIT], rx[GPU_LINK_LIMIT];
};

static inline bool links_wanted(const struct reading *reading)
{
	return reading_wants_any(reading, GPU_LINKS_UP, GPU_LINKS_LISTED);
}

/* The next link, of which nothing is known yet. NULL past the limit. */
struct link *links_add(struct reading *reading, enum path kind);
/* Turns the links' byte counts into traffic, and gives the links.* fields that are still wanted. */
void links_finish(struct reading *reading, struct link_rates *rates, const char *source);
/* Gives every links.* field that missing value. */
void links_fail(struct reading *reading, struct value reason, const char *source);

/* Adds to a zeroed SUM, but leaves out what is unsupported. A pending rate outweighs a failure. */
void add_counted(struct value *sum, struct value addend);
