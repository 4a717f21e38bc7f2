/* SPDX-License-Identifier: MIT */
#include "chart/series.h"

#include <string.h>

#include "util/alloc.h"

/* The samples of one bucket, or any number of equal ones that follow each other. */
struct point {
	struct reach reach;
	struct range range;
	double sum; /* of each value times its weight */
};

static int64_t bucket_of(const struct series *series, const struct point *point)
{
	return point->reach.time / series->retention.width;
}

static void join(struct point *point, const struct point *other)
{
	point->reach = (struct reach){ MIN(point->reach.since, other->reach.since),
				       MAX(point->reach.time, other->reach.time),
				       point->reach.weight + other->reach.weight };
	point->range = range_join(point->range, other->range);
	point->sum += other->sum;
}

/* The place of the first point that ends at TIME or later. */
static size_t find(const struct series *series, int64_t time)
{
	size_t low = 0, high = series->n_points;

	while (low < high) {
		const size_t middle = (low + high) / 2;

		if (series->points[middle].reach.time < time)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

static void double_width(struct series *series)
{
	struct point *points = series->points;
	size_t last = 0;

	series->retention.width *= 2;
	for (size_t i = 1; i < series->n_points; i++) {
		if (bucket_of(series, &points[i]) == bucket_of(series, &points[last]))
			join(&points[last], &points[i]);
		else
			points[++last] = points[i];
	}
	series->n_points = last + 1;
}

/* Many points go at once, since the rest have to move. */
static void forget_before(struct series *series, int64_t time)
{
	const size_t n_old = find(series, time);

	if (n_old <= series->n_points / 16)
		return;
	series->n_points -= n_old;
	memmove(series->points, series->points + n_old, series->n_points * sizeof(struct point));
}

static bool repeats(const struct point *before, const struct point *point)
{
	return before->reach.time == point->reach.since &&
	       before->range.low == before->range.high && before->range.low == point->range.low &&
	       before->range.high == point->range.high;
}

void series_add(struct series *series, struct reach reach, int64_t value)
{
	const struct retention *retention = &series->retention;
	const struct point point = { reach,
				     { value, value },
				     (double)value * (double)reach.weight };

	while (!retention->forgets && series->n_points == retention->capacity)
		double_width(series);
	series->points =
		xreserve(series->points, &series->room, series->n_points + 1, sizeof(point));

	const size_t place = find(series, reach.time - reach.time % retention->width);
	struct point *at = &series->points[place];

	if (place < series->n_points && bucket_of(series, at) == bucket_of(series, &point)) {
		join(at, &point);
	} else if (place >= 2 && repeats(at - 2, at - 1) && repeats(at - 1, &point)) {
		/* The first of equal samples keeps its own point, and so its own column. */
		join(at - 1, &point);
	} else {
		memmove(at + 1, at, (series->n_points++ - place) * sizeof(point));
		*at = point;
	}
	if (retention->forgets)
		forget_before(series, reach.time - (int64_t)retention->capacity * retention->width);
}

void series_free(struct series *series)
{
	free(series->points);
}

/* A point goes to the column where it ends, so that a spike is drawn once, and fills empty ones. */
void series_columns(const struct series *series, struct time_range span, struct range *columns,
		    size_t n_columns)
{
	const int64_t n = (int64_t)n_columns, length = span.to - span.from;
	const struct point *points = series->points;
	size_t next = find(series, span.from);
	/* The first column has none before it that could show where a point begins. */
	int64_t start = span.from + length / n;

	for (int64_t i = 1; i <= n; i++) {
		const int64_t end = span.from + length / n * i + length % n * i / n;
		struct range range = RANGE_EMPTY;

		for (; next < series->n_points && points[next].reach.time < end; next++)
			range = range_join(range, points[next].range);
		if (range_is_empty(range) && next < series->n_points &&
		    points[next].reach.since < start)
			range = points[next].range;
		columns[i - 1] = range;
		start = end;
	}
}

struct range series_range(const struct series *series, struct time_range span)
{
	struct range range;

	series_columns(series, span, &range, 1);
	return range;
}

bool series_mean(const struct series *series, struct time_range span, int64_t *mean)
{
	const struct range range = series_range(series, span);
	double sum = 0, weight = 0;

	for (size_t i = find(series, span.from); i < series->n_points; i++) {
		const struct point *point = &series->points[i];
		const struct reach *reach = &point->reach;
		const int64_t inside = MIN(reach->time, span.to) - MAX(reach->since, span.from);
		double share = 1;

		if (reach->since >= span.to)
			break;
		if (inside < reach->time - reach->since)
			share = (double)inside / (double)(reach->time - reach->since);
		sum += share * point->sum;
		weight += share * (double)reach->weight;
	}
	if (weight <= 0 || sum / weight <= (double)range.low)
		*mean = range.low;
	else
		*mean = sum / weight < (double)range.high ? (int64_t)(sum / weight) : range.high;
	return !range_is_empty(range);
}
