/* SPDX-License-Identifier: MIT */
#include "stats/coverage.h"

#include <inttypes.h>
#include <string.h>

#include "util/alloc.h"
#include "util/clock.h"

/* Past this many ranges, the earliest is forgotten. */
#define RANGE_LIMIT 1024
/* The lines of two recorders may be out of order by this much. */
#define LONGEST_DISORDER (10 * SECOND)
/* Keeps the arithmetic on positions from overflowing, which only a damaged file would cause. */
#define POSITION_LIMIT (INT64_MAX / 8)

/* The place of the first range that ends at POSITION or later. */
static size_t find_range(const struct coverage *coverage, int64_t position)
{
	size_t low = 0, high = coverage->n_ranges;

	while (low < high) {
		const size_t middle = low + (high - low) / 2;

		if (coverage->ranges[middle].to < position)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

static bool is_counted(const struct coverage *coverage, int64_t position)
{
	const size_t place = find_range(coverage, position);

	return place < coverage->n_ranges && coverage->ranges[place].from <= position;
}

static void start_range(struct coverage *coverage, int64_t position)
{
	struct time_range *ranges = coverage->ranges;

	if (coverage->n_ranges == RANGE_LIMIT)
		memmove(ranges, ranges + 1, --coverage->n_ranges * sizeof(*ranges));
	ranges = coverage->ranges =
		xreserve(ranges, &coverage->capacity, coverage->n_ranges + 1, sizeof(*ranges));

	const size_t place = find_range(coverage, position);
	memmove(ranges + place + 1, ranges + place,
		(coverage->n_ranges++ - place) * sizeof(*ranges));
	ranges[place] = (struct time_range){ position, position };
}

/* Returns whether the last sample's range could be made to reach POSITION. */
static bool extend_range(struct coverage *coverage, int64_t position)
{
	const size_t place = find_range(coverage, coverage->position);

	if (place + 1 < coverage->n_ranges && coverage->ranges[place + 1].from <= position)
		return false;
	coverage->ranges[place].to = position;
	return true;
}

static void move_to(struct coverage *coverage, int64_t position, const struct sample_time *now,
		    const struct segment *segment)
{
	coverage->position = position;
	coverage->last = *now;
	coverage->last_file = segment->file;
	coverage->newest_segment = MAX(coverage->newest_segment, now->segment);
	coverage->whole.from = MIN(coverage->whole.from, position);
	coverage->whole.to = MAX(coverage->whole.to, position);
}

static int64_t start_at(struct coverage *coverage, int64_t position, const struct sample_time *now,
			const struct segment *segment)
{
	start_range(coverage, position);
	move_to(coverage, position, now, segment);
	return 0;
}

/*
 * A file is in the order of events, so a new run that starts in the past was dated by a clock that
 * went back. A run that comes again is a copy.
 */
static bool is_clock_set_back(const struct coverage *coverage, const struct sample_time *now,
			      const struct segment *segment, int64_t step)
{
	return step < -LONGEST_DISORDER && segment->file == coverage->last_file &&
	       now->segment > coverage->newest_segment;
}

int64_t coverage_add(struct coverage *coverage, const struct sample_time *now,
		     const struct segment *segment, bool dated)
{
	if (coverage->n_ranges == 0) {
		coverage->whole = (struct time_range){ now->time, now->time };
		return start_at(coverage, now->time, now, segment);
	}

	const bool continues = now->segment == coverage->last.segment;
	const int64_t step = sample_time_step(&coverage->last, now);
	const int64_t position = coverage->position + step;
	if (!dated && !continues)
		return start_at(coverage, coverage->whole.to + 1, now, segment);
	if (dated && continues && imaxabs(now->time - coverage->last.time - step) > SECOND)
		coverage->stepped = true;

	if (imaxabs(position) > POSITION_LIMIT)
		return -1;
	if (!sample_time_is_gap(step, now, segment->interval) && (step > 0 || continues) &&
	    extend_range(coverage, position)) {
		move_to(coverage, position, now, segment);
		return step;
	}
	if (!is_counted(coverage, position))
		return start_at(coverage, position, now, segment);
	if (is_clock_set_back(coverage, now, segment, step)) {
		coverage->set_back = true;
		return start_at(coverage, coverage->whole.to + 1, now, segment);
	}
	coverage->n_overlapping++;
	return -1;
}

void coverage_free(struct coverage *coverage)
{
	free(TAKE(coverage->ranges));
}
