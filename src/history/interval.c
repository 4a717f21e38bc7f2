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

struct recent_steps {
	bool started;
	struct sample_time last;
	int64_t steps[STEPS];
	uint64_t n_steps;
};

struct held {
	struct held *next;
	struct sample sample;
	struct segment segment;
	const struct recent_steps *recent; /* NULL once the segment has its interval */
	size_t n_rows; /* and one for the sample itself */
};

struct interval_guess {
	struct map hosts;
	struct held *oldest;
	struct held *newest;
	struct held *released;
	size_t n_held_rows;
};

struct interval_guess *interval_guess_new(void)
{
	return xcalloc(1, sizeof(struct interval_guess));
}

static int compare_steps(const void *left, const void *right)
{
	const int64_t *a = left, *b = right;

	return (*a > *b) - (*a < *b);
}

static int64_t median_step(struct recent_steps recent)
{
	const size_t count = (size_t)MIN(recent.n_steps, STEPS);

	if (count == 0)
		return 0;
	qsort(recent.steps, count, sizeof(recent.steps[0]), compare_steps);
	return MIN(recent.steps[(count - 1) / 2], LONGEST_INTERVAL);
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

static const struct recent_steps *
count_step(struct interval_guess *guess, const struct sample *sample, const struct segment *segment)
{
	const struct sample_time now = sample_time_of(sample, segment);

	/* One log may have a cron job for each GPU. */
	map_key_text(&guess->hosts, sample->gpus.stamp.host);
	map_key_number(&guess->hosts, lowest_index(&sample->gpus));

	struct recent_steps *recent = map_get(&guess->hosts, sizeof(*recent));
	const int64_t step = sample_time_step(&recent->last, &now);
	if (recent->started && step > 0)
		recent->steps[recent->n_steps++ % STEPS] = step;
	recent->started = true;
	recent->last = now;
	return recent;
}

static void copy_table(struct table *to, const struct table *from)
{
	table_reset(to, &from->stamp);
	if (from->stamp.host)
		to->stamp.host = table_text(to, from->stamp.host).text;
	for (size_t row = 0; row < from->n_rows; row++)
		table_copy_row(to, table_row(from, row));
}

static void copy_timeline(struct sample *to, const struct timeline *from)
{
	to->timeline.started = from->started;
	to->timeline.ended = from->ended;
	for (size_t i = 0; i < from->n_marks; i++)
		sample_add_mark(to, from->marks[i].elapsed, from->marks[i].phase);
}

bool interval_guess_hold(struct interval_guess *guess, const struct sample *sample,
			 struct segment *segment)
{
	const struct recent_steps *recent =
		segment->interval ? NULL : count_step(guess, sample, segment);

	if (recent && recent->n_steps >= STEPS) {
		segment->interval = median_step(*recent);
		recent = NULL;
	}
	if (!recent && !guess->oldest)
		return false;

	struct held *held = xmalloc(sizeof(*held));
	*held = (struct held){ .segment = *segment, .recent = recent, .n_rows = 1 };
	sample_init(&held->sample);
	for (enum row_kind kind = 0; kind < ROW_KIND_COUNT; kind++) {
		copy_table(&held->sample.tables[kind], &sample->tables[kind]);
		held->n_rows += sample->tables[kind].n_rows;
	}

	copy_timeline(&held->sample, &sample->timeline);

	*(guess->oldest ? &guess->newest->next : &guess->oldest) = held;
	guess->newest = held;
	guess->n_held_rows += held->n_rows;
	return true;
}

struct sample *interval_guess_release(struct interval_guess *guess, bool end,
				      struct segment *segment)
{
	struct held *held = guess->oldest;

	if (guess->released) {
		sample_free(&guess->released->sample);
		free(TAKE(guess->released));
	}
	if (!held)
		return NULL;
	if (held->recent) {
		if (held->recent->n_steps < STEPS && guess->n_held_rows < HELD_ROW_LIMIT && !end)
			return NULL;
		held->segment.interval = median_step(*held->recent);
	}
	guess->oldest = held->next;
	guess->n_held_rows -= held->n_rows;
	guess->released = held;
	*segment = held->segment;
	return &held->sample;
}

void interval_guess_free(struct interval_guess *guess)
{
	struct segment unused;

	while (interval_guess_release(guess, true, &unused))
		continue;
	map_free(&guess->hosts);
	free(guess);
}
