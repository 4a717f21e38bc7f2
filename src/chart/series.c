/* SPDX-License-Identifier: MIT */
#include "chart/series.h"

#include "util/alloc.h"

static struct range *bucket(const struct series *series, int64_t number)
{
	return &series->ring[(uint64_t)number % series->retention.capacity];
}

/* Buckets are cleared as they come into use, so a short series touches little memory. */
static void start(struct series *series, int64_t number)
{
	series->ring = xreallocarray(NULL, series->retention.capacity, sizeof(*series->ring));
	series->first = series->last = number;
	*bucket(series, number) = RANGE_EMPTY;
}

static void cover(struct series *series, int64_t first, int64_t last)
{
	while (series->first > first)
		*bucket(series, --series->first) = RANGE_EMPTY;
	while (series->last < last)
		*bucket(series, ++series->last) = RANGE_EMPTY;
}

static void double_width(struct series *series)
{
	struct series wide = { .retention = series->retention };

	wide.retention.width *= 2;
	start(&wide, series->first / 2);
	cover(&wide, wide.first, series->last / 2);
	for (int64_t i = series->first; i <= series->last; i++)
		*bucket(&wide, i / 2) = range_join(*bucket(&wide, i / 2), *bucket(series, i));
	free(series->ring);
	*series = wide;
}

static void widen_to_hold(struct series *series, int64_t since, int64_t time)
{
	for (;;) {
		const int64_t first = MIN(series->first, since / series->retention.width);
		const int64_t last = MAX(series->last, time / series->retention.width);

		if (last - first < (int64_t)series->retention.capacity)
			return;
		double_width(series);
	}
}

/* Returns the oldest bucket that can be kept beside bucket NUMBER. */
static int64_t forget_to_hold(struct series *series, int64_t number)
{
	const int64_t oldest = MAX(series->last, number) - (int64_t)series->retention.capacity + 1;

	series->first = MAX(series->first, oldest);
	series->last = MAX(series->last, oldest - 1);
	return oldest;
}

void series_add(struct series *series, int64_t since, int64_t time, int64_t value)
{
	int64_t first = 0;

	if (series_is_empty(series))
		start(series, time / series->retention.width);
	if (series->retention.forgets)
		first = forget_to_hold(series, time / series->retention.width);
	else
		widen_to_hold(series, since, time);

	const int64_t last = time / series->retention.width;

	first = MAX(first, MIN(since / series->retention.width + 1, last));
	cover(series, first, last);
	for (int64_t i = first; i <= last; i++) {
		struct range *range = bucket(series, i);

		*range = range_join(*range, (struct range){ value, value });
	}
}

void series_free(struct series *series)
{
	free(TAKE(series->ring));
}

static struct range join_buckets(const struct series *series, int64_t first, int64_t last)
{
	struct range range = RANGE_EMPTY;

	if (series_is_empty(series))
		return range;
	first = MAX(first, series->first);
	last = MIN(last, series->last);
	for (const struct range *next = bucket(series, first); first <= last; first++) {
		range = range_join(range, *next++);
		if (next == series->ring + series->retention.capacity)
			next = series->ring;
	}
	return range;
}

static int64_t bucket_number(const struct series *series, int64_t time)
{
	return time < 0 ? -1 : time / series->retention.width;
}

/* A bucket that straddles two columns goes to the later, so that a spike is drawn once. */
void series_columns(const struct series *series, struct time_range span, struct range *columns,
		    size_t n_columns)
{
	const int64_t n = (int64_t)n_columns, length = span.to - span.from;
	int64_t first = bucket_number(series, span.from);

	for (int64_t i = 1; i <= n; i++) {
		const int64_t end = span.from + length / n * i + length % n * i / n;
		const int64_t next = bucket_number(series, end);
		const int64_t last = i == n ? bucket_number(series, end - 1) : next - 1;

		columns[i - 1] = join_buckets(series, first, MAX(first, last));
		first = next;
	}
}

struct range series_range(const struct series *series, struct time_range span)
{
	struct range range;

	series_columns(series, span, &range, 1);
	return range;
}
