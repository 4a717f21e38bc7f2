/* SPDX-License-Identifier: MIT */
#include "history/interval.h"

#include "history/sample-time.h"
#include "util/alloc.h"
#include "util/clock.h"
#include "util/map.h"

#define STEPS 5
#define HELD_ROW_LIMIT 1024
/* Readings that are further apart say nothing about the time between them. */
#define LONGEST_INTERVAL HOUR

struct beat {
	bool started;
	struct moment last;
	int64_t steps[STEPS];
	uint64_t n_steps;
};

struct held {
	struct held *next;
	struct sample sample;
	struct segment segment;
	const struct beat *beat; /* NULL once the segment has its interval */
	size_t n_rows;
};

struct cadence {
	struct catalog beats;
	struct held *oldest;
	struct held *newest;
	struct held *released;
	size_t n_held_rows;
};

struct cadence *cadence_new(void)
{
	return xcalloc(1, sizeof(struct cadence));
}

static int compare_steps(const void *left, const void *right)
{
	const int64_t *a = left, *b = right;

	return (*a > *b) - (*a < *b);
}

static int64_t beat_interval(struct beat beat)
{
	const size_t count = (size_t)MIN(beat.n_steps, STEPS);

	if (count == 0)
		return 0;
	qsort(beat.steps, count, sizeof(beat.steps[0]), compare_steps);
	return MIN(beat.steps[(count - 1) / 2], LONGEST_INTERVAL);
}

/* Not the first row's: a log may be sorted by load. */
static int64_t lowest_index(const struct table *gpus)
{
	int64_t lowest = INT64_MAX;

	for (size_t row = 0; row < gpus->n_rows; row++)
		if (value_ok(&table_row(gpus, row)[GPU_INDEX]))
			lowest = MIN(lowest, table_row(gpus, row)[GPU_INDEX].number);
	return lowest;
}

static const struct beat *count_step(struct cadence *cadence, const struct sample *sample,
				     const struct segment *segment)
{
	const struct moment now = moment_of(sample, segment);

	/* One log may have a cron job for each GPU. */
	catalog_key_text(&cadence->beats, sample->gpus.stamp.host);
	catalog_key_number(&cadence->beats, lowest_index(&sample->gpus));

	struct beat *beat = catalog_get(&cadence->beats, sizeof(*beat));
	const int64_t step = moment_step(&beat->last, &now);
	if (beat->started && step > 0)
		beat->steps[beat->n_steps++ % STEPS] = step;
	beat->started = true;
	beat->last = now;
	return beat;
}

static void copy_table(struct table *to, const struct table *from)
{
	table_reset(to, &from->stamp);
	if (from->stamp.host)
		to->stamp.host = table_text(to, from->stamp.host).text;
	for (size_t row = 0; row < from->n_rows; row++)
		table_copy_row(to, table_row(from, row));
}

bool cadence_hold(struct cadence *cadence, const struct sample *sample, struct segment *segment)
{
	const struct beat *beat = segment->interval ? NULL : count_step(cadence, sample, segment);

	if (beat && beat->n_steps >= STEPS) {
		segment->interval = beat_interval(*beat);
		beat = NULL;
	}
	if (!beat && !cadence->oldest)
		return false;

	struct held *held = xmalloc(sizeof(*held));
	*held = (struct held){ .segment = *segment, .beat = beat };
	held->n_rows = 1 + sample->gpus.n_rows + sample->clients.n_rows;
	sample_init(&held->sample);
	copy_table(&held->sample.gpus, &sample->gpus);
	copy_table(&held->sample.clients, &sample->clients);

	*(cadence->oldest ? &cadence->newest->next : &cadence->oldest) = held;
	cadence->newest = held;
	cadence->n_held_rows += held->n_rows;
	return true;
}

struct sample *cadence_release(struct cadence *cadence, bool end, struct segment *segment)
{
	struct held *held = cadence->oldest;

	if (cadence->released) {
		sample_free(&cadence->released->sample);
		free(TAKE(cadence->released));
	}
	if (!held)
		return NULL;
	if (held->beat) {
		if (held->beat->n_steps < STEPS && cadence->n_held_rows < HELD_ROW_LIMIT && !end)
			return NULL;
		held->segment.interval = beat_interval(*held->beat);
	}
	cadence->oldest = held->next;
	cadence->n_held_rows -= held->n_rows;
	cadence->released = held;
	*segment = held->segment;
	return &held->sample;
}

void cadence_free(struct cadence *cadence)
{
	struct segment unused;

	while (cadence_release(cadence, true, &unused))
		continue;
	catalog_free(&cadence->beats);
	free(cadence);
}
