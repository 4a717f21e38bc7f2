/* SPDX-License-Identifier: MIT */
#include "stats/coverage.h"

#include <inttypes.h>
#include <string.h>

#include "util/alloc.h"
#include "util/clock.h"

/* Past this many, the earliest is forgotten. */
#define STRETCH_LIMIT 1024
/* The lines of two recorders may be out of order by this much. */
#define LONGEST_DISORDER (10 * SECOND)
/* Only a damaged file reaches it; it keeps the arithmetic from overflowing. */
#define FARTHEST (INT64_MAX / 8)

/* The place of the first stretch that ends at POSITION or later. */
static size_t find_stretch(const struct timeline *timeline, int64_t position)
{
	size_t low = 0, high = timeline->n_stretches;

	while (low < high) {
		const size_t middle = low + (high - low) / 2;

		if (timeline->stretches[middle].end < position)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

static bool is_counted(const struct timeline *timeline, int64_t position)
{
	const size_t place = find_stretch(timeline, position);

	return place < timeline->n_stretches && timeline->stretches[place].start <= position;
}

static void start_stretch(struct timeline *timeline, int64_t position)
{
	struct stretch *stretches = timeline->stretches;

	if (timeline->n_stretches == STRETCH_LIMIT)
		memmove(stretches, stretches + 1, --timeline->n_stretches * sizeof(*stretches));
	stretches = timeline->stretches = xreserve(stretches, &timeline->capacity,
						   timeline->n_stretches + 1, sizeof(*stretches));

	const size_t place = find_stretch(timeline, position);
	memmove(stretches + place + 1, stretches + place,
		(timeline->n_stretches++ - place) * sizeof(*stretches));
	stretches[place] = (struct stretch){ position, position };
}

/* Returns whether the last sample's stretch could be made to reach POSITION. */
static bool extend_stretch(struct timeline *timeline, int64_t position)
{
	const size_t place = find_stretch(timeline, timeline->position);

	if (place + 1 < timeline->n_stretches && timeline->stretches[place + 1].start <= position)
		return false;
	timeline->stretches[place].end = position;
	return true;
}

static void move_to(struct timeline *timeline, int64_t position, const struct moment *now,
		    const struct segment *segment)
{
	timeline->position = position;
	timeline->last = *now;
	timeline->last_file = segment->file;
	timeline->newest_segment = MAX(timeline->newest_segment, now->segment);
	timeline->whole.start = MIN(timeline->whole.start, position);
	timeline->whole.end = MAX(timeline->whole.end, position);
}

static int64_t start_at(struct timeline *timeline, int64_t position, const struct moment *now,
			const struct segment *segment)
{
	start_stretch(timeline, position);
	move_to(timeline, position, now, segment);
	return 0;
}

/*
 * A file is in the order of events, so a new run that starts in the past was dated by a clock that
 * went back. A run that comes again is a copy.
 */
static bool is_clock_set_back(const struct timeline *timeline, const struct moment *now,
			      const struct segment *segment, int64_t step)
{
	return step < -LONGEST_DISORDER && segment->file == timeline->last_file &&
	       now->segment > timeline->newest_segment;
}

int64_t timeline_add(struct timeline *timeline, const struct moment *now,
		     const struct segment *segment, bool dated)
{
	if (timeline->n_stretches == 0) {
		timeline->whole = (struct stretch){ now->time, now->time };
		return start_at(timeline, now->time, now, segment);
	}

	const bool continues = now->segment == timeline->last.segment;
	const int64_t step = moment_step(&timeline->last, now);
	const int64_t position = timeline->position + step;
	if (!dated && !continues)
		return start_at(timeline, timeline->whole.end + 1, now, segment);
	if (dated && continues && imaxabs(now->time - timeline->last.time - step) > SECOND)
		timeline->stepped = true;

	if (imaxabs(position) > FARTHEST)
		return -1;
	if (!history_is_gap(step, segment->interval) && (step > 0 || continues) &&
	    extend_stretch(timeline, position)) {
		move_to(timeline, position, now, segment);
		return step;
	}
	if (!is_counted(timeline, position))
		return start_at(timeline, position, now, segment);
	if (is_clock_set_back(timeline, now, segment, step)) {
		timeline->set_back = true;
		return start_at(timeline, timeline->whole.end + 1, now, segment);
	}
	timeline->n_overlapping++;
	return -1;
}

void timeline_free(struct timeline *timeline)
{
	free(TAKE(timeline->stretches));
}
