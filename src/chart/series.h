/* SPDX-License-Identifier: MIT */
/*
 * One number over time, in memory that grows with the samples up to a bound. The samples in a
 * bucket of time keep their lowest and highest value, so a spike of one sample survives however
 * coarse the buckets get.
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
	size_t capacity; /* in buckets that hold a sample; at least 2 */
	bool forgets; /* drop what is more than CAPACITY widths old, instead of widening the buckets
		       */
};

/* A zeroed series, with RETENTION set, is empty and owns nothing. */
struct series {
	struct retention retention;
	struct point *points; /* in order of time */
	size_t n_points;
	size_t room;
};

/* The time that a sample stands for. */
struct reach {
	int64_t since; /* the time of the sample before; after a gap, TIME */
	int64_t time; /* at least 0 */
	int64_t weight; /* in a mean */
};

/* Samples may come in any order. */
void series_add(struct series *series, struct reach reach, int64_t value);
void series_free(struct series *series);

static inline bool series_is_empty(const struct series *series)
{
	return !series->n_points;
}

/* Cuts SPAN into N_COLUMNS and gives the range of each; empty where there was no sample. */
void series_columns(const struct series *series, struct time_range span, struct range *columns,
		    size_t n_columns);
struct range series_range(const struct series *series, struct time_range span);
/* The mean over time. Returns false if SPAN has no sample. */
bool series_mean(const struct series *series, struct time_range span, int64_t *mean);
