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
	size_t n_rows;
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

static const struct recent_steps *count_step(struct interval_guess *interval_guess,
					     const struct sample *sample,
					     const struct segment *segment)
{
	const struct sample_time now = sample_time_of(sample, segment);

	/* One log may have a cron job for each GPU. */
	map_key_text(&interval_guess->hosts, sample->gpus.stamp.host);
	map_key_number(&interval_guess->hosts, lowest_index(&sample->gpus));

	struct recent_steps *recent = map_get(&interval_guess->hosts, sizeof(*recent));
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

bool interval_guess_hold(struct interval_guess *interval_guess, const struct sample *sample,
			 struct segment *segment)
{
	const struct recent_steps *recent =
		segment->interval ? NULL : count_step(interval_guess, sample, segment);

	if (recent && recent->n_steps >= STEPS) {
		segment->interval = median_step(*recent);
		recent = NULL;
	}
	if (!recent && !interval_guess->oldest)
		return false;

	struct held *held = xmalloc(sizeof(*held));
	*held = (struct held){ .segment = *segment, .recent = recent };
	held->n_rows = 1 + sample->gpus.n_rows + sample->clients.n_rows;
	sample_init(&held->sample);
	copy_table(&held->sample.gpus, &sample->gpus);
	copy_table(&held->sample.clients, &sample->clients);

	*(interval_guess->oldest ? &interval_guess->newest->next : &interval_guess->oldest) = held;
	interval_guess->newest = held;
	interval_guess->n_held_rows += held->n_rows;
	return true;
}

struct sample *interval_guess_release(struct interval_guess *interval_guess, bool end,
				      struct segment *segment)
{
	struct held *held = interval_guess->oldest;

	if (interval_guess->released) {
		sample_free(&interval_guess->released->sample);
		free(TAKE(interval_guess->released));
	}
	if (!held)
		return NULL;
	if (held->recent) {
		if (held->recent->n_steps < STEPS && interval_guess->n_held_rows < HELD_ROW_LIMIT &&
		    !end)
			return NULL;
		held->segment.interval = median_step(*held->recent);
	}
	interval_guess->oldest = held->next;
	interval_guess->n_held_rows -= held->n_rows;
	interval_guess->released = held;
	*segment = held->segment;
	return &held->sample;
}

void interval_guess_free(struct interval_guess *interval_guess)
{
	struct segment unused;

	while (interval_guess_release(interval_guess, true, &unused))
		continue;
	map_free(&interval_guess->hosts);
	free(interval_guess);
}
