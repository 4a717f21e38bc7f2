/* SPDX-License-Identifier: MIT */
#include <inttypes.h>

#include "commands/commands.h"
#include "commands/condition.h"
#include "util/alloc.h"
#include "util/clock.h"
#include "util/message.h"
#include "util/signals.h"

#define LONGEST_DEFAULT_INTERVAL SECOND
#define SHORTEST_DEFAULT_INTERVAL (100 * MILLISECOND)
#define SAMPLES_PER_SPAN 4

/* A GPU or partition for which the expression has held in every sample from SINCE on. */
struct streak {
	int64_t index;
	int64_t partition; /* -1 for a whole GPU */
	int64_t since;
};

struct streaks {
	struct streak *items;
	size_t n_items;
	int64_t seen; /* when the last sample was taken */
	int64_t longest_gap; /* between samples, unless gpuq or the machine was suspended */
};

static int64_t default_interval(const struct options *options)
{
	int64_t interval = LONGEST_DEFAULT_INTERVAL;

	if (options->hold > 0)
		interval = MIN(interval, options->hold / SAMPLES_PER_SPAN);
	if (options->duration > 0)
		interval = MIN(interval, options->duration / SAMPLES_PER_SPAN);
	return MAX(interval, SHORTEST_DEFAULT_INTERVAL);
}

static struct streak extend_streak(const struct streaks *before, const struct value *row,
				   int64_t now)
{
	const struct streak fresh = {
		.index = row[GPU_INDEX].number,
		.partition = value_ok(&row[GPU_PARTITION]) ? row[GPU_PARTITION].number : -1,
		.since = now,
	};

	for (size_t i = 0; i < before->n_items; i++)
		if (before->items[i].index == fresh.index &&
		    before->items[i].partition == fresh.partition)
			return before->items[i];
	return fresh;
}

/* To pick a whole GPU and a partition of it would count the same hardware twice. */
static bool yields_to_partition(const struct condition *condition, const struct table *gpus,
				const struct value *row)
{
	for (size_t i = 0; i < gpus->n_rows && !value_ok(&row[GPU_PARTITION]); i++) {
		const struct value *other = table_row(gpus, i);

		if (value_ok(&other[GPU_PARTITION]) &&
		    other[GPU_INDEX].number == row[GPU_INDEX].number &&
		    expression_holds(condition->expression, other))
			return true;
	}
	return false;
}

/* Brings STREAKS up to date, and picks the first --need GPUs that have held for long enough. */
static void observe(struct condition *condition, const struct table *gpus,
		    const struct options *options, struct streaks *streaks)
{
	const int64_t now = gpus->stamp.elapsed;
	struct streaks after = { .items = xcalloc(gpus->n_rows + 1, sizeof(struct streak)),
				 .seen = now,
				 .longest_gap = streaks->longest_gap };

	/* Nobody knows what happened meanwhile. */
	if (now - streaks->seen - gpus->stamp.waited > streaks->longest_gap)
		streaks->n_items = 0;

	for (size_t i = 0; i < gpus->n_rows; i++) {
		const struct value *row = table_row(gpus, i);

		if (!expression_holds(condition->expression, row))
			continue;
		after.items[after.n_items] = extend_streak(streaks, row, now);
		if (now - after.items[after.n_items++].since >= options->hold &&
		    (int64_t)condition->picked.n_rows < options->need &&
		    !yields_to_partition(condition, gpus, row))
			table_copy_row(&condition->picked, row);
	}
	free(streaks->items);
	*streaks = after;
}

/* Whoever waits for what cannot come should hear of it now, and not after -t. */
static void warn_if_hopeless(const struct condition *condition, const struct table *gpus,
			     const struct options *options)
{
	int64_t n_possible = gpus->n_rows;

	if (n_possible < options->need && !options->where)
		message_once("found %zu GPU%s, but --need is %" PRId64 "; waiting for more",
			     gpus->n_rows, gpus->n_rows == 1 ? "" : "s", options->need);
	for (size_t i = 0; i < gpus->n_rows && n_possible >= options->need; i++) {
		const struct value *row = table_row(gpus, i);
		const struct verdict verdict = expression_evaluate(condition->expression, row);

		if (verdict.truth == TRUTH_UNKNOWN &&
		    (verdict.reason == VALUE_UNSUPPORTED || verdict.reason == VALUE_DENIED) &&
		    --n_possible < options->need)
			message_once("the expression cannot hold for GPU %" PRId64
				     " while its %s is missing (%s)",
				     row[GPU_INDEX].number,
				     gpus->schema->fields[verdict.field].name,
				     value_state_name(verdict.reason));
	}
}

/* The last sample is at -t, even between two ticks, if that leaves time to measure a rate. */
static const struct table *next_sample(struct condition *condition, const struct options *options)
{
	const struct table *gpus = condition_next(condition);
	struct ticker *ticker = &condition->ticker;

	if (gpus || clock_boot() - ticker->start + options->window > ticker->duration)
		return gpus;
	ticker->interval = ticker->duration;
	ticker->tick = 0;
	return condition_next(condition);
}

int wait_run(const struct options *options)
{
	struct condition condition;
	struct streaks streaks = { 0 };
	const struct table *gpus;
	bool held = false;

	condition_open(&condition, options, default_interval(options));
	streaks.longest_gap = 2 * condition.ticker.interval + options->deadline + SECOND;
	while (!held && (gpus = next_sample(&condition, options))) {
		warn_if_hopeless(&condition, gpus, options);
		observe(&condition, gpus, options, &streaks);
		held = (int64_t)condition.picked.n_rows == options->need;
	}
	free(streaks.items);

	if (held)
		pipeline_emit(condition.pipeline, &condition.picked);
	else if (!signals_stopping())
		message("gave up waiting, with %zu of the %" PRId64 " needed ready",
			condition.picked.n_rows, options->need);
	return condition_close(&condition, held);
}
