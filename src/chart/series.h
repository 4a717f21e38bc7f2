/* SPDX-License-Identifier: MIT */
/*
 * One number over time, in bounded memory. Time is cut into buckets that keep their lowest and
 * highest value, so a spike of one sample survives however coarse they get.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "model/time-range.h"

/* Of values; both ends are included. A chart's time_range, in contrast, ends just before TO. */
struct range {
	int64_t low;
	int64_t high;
};

#define RANGE_EMPTY ((struct range){ INT64_MAX, INT64_MIN })

static inline bool range_is_empty(struct range range)
{
	return range.low > range.high;
}

static inline struct range range_join(struct range a, struct range b)
{
	return (struct range){ a.low < b.low ? a.low : b.low, a.high > b.high ? a.high : b.high };
}

struct retention {
	int64_t width; /* of a bucket */
	size_t capacity; /* in buckets; at least 2 */
	bool forgets; /* when full, drop the oldest buckets instead of widening them all */
};

/* A zeroed series, with RETENTION set, is empty and owns nothing. */
struct series {
	struct retention retention;
	struct range *ring;
	int64_t first; /* bucket numbers: time divided by width */
	int64_t last;
};

/*
 * Adds VALUE, sampled at TIME >= 0. VALUE also stands for the time after SINCE, that of the sample
 * before; after a gap, SINCE is TIME. Samples may come in any order.
 */
void series_add(struct series *series, int64_t since, int64_t time, int64_t value);
void series_free(struct series *series);

static inline bool series_is_empty(const struct series *series)
{
	return !series->ring;
}

/* Cuts SPAN into N_COLUMNS and gives the range of each; empty where there was no sample. */
void series_columns(const struct series *series, struct time_range span, struct range *columns,
		    size_t n_columns);
struct range series_range(const struct series *series, struct time_range span);
