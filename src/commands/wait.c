// SPDX-License-Identifier: MIT
#include <inttypes.h>

#include "commands/commands.h"
#include "commands/condition.h"
#include "sys/alloc.h"
#include "sys/clock.h"
#include "sys/message.h"
#include "sys/signals.h"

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

/* Brings STREAKS up to date, and picks the first --need GPUs that have held for long enough. */
static void observe(struct condition *condition, const struct table *gpus,
		    const struct options *options, struct streaks *streaks)
{
	const int64_t now = gpus->stamp.elapsed;
	struct streaks after = { .items = xcalloc(gpus->n_rows + 1, sizeof(struct streak)),
				 .seen = now };

	/* gpuq or the machine was suspended, and nobody knows what happened meanwhile. */
	if (now - streaks->seen > 2 * condition->ticker.interval + options->deadline + SECOND)
		streaks->n_items = 0;

	for (size_t i = 0; i < gpus->n_rows; i++) {
		const struct value *row = table_row(gpus, i);

		if (!expression_holds(condition->expression, row))
			continue;
		after.items[after.n_items] = extend_streak(streaks, row, now);
		if (now - after.items[after.n_items++].since >= options->hold &&
		    (int64_t)condition->picked.n_rows < options->need)
			table_copy_row(&condition->picked, row);
	}
	free(streaks->items);
	*streaks = after;
}

int wait_run(const struct options *options)
{
	struct condition condition;
	struct streaks streaks = { 0 };
	const struct table *gpus;
	bool held = false;

	condition_open(&condition, options, default_interval(options));
	while (!held && (gpus = condition_next(&condition))) {
		if ((int64_t)gpus->n_rows < options->need && !options->where)
			message_once("found %zu GPU%s, but --need is %" PRId64 "; waiting for more",
				     gpus->n_rows, gpus->n_rows == 1 ? "" : "s", options->need);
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
