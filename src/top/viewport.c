/* SPDX-License-Identifier: MIT */
#include "top/viewport.h"

#include "util/macros.h"

static bool is_live(const struct timeline *timeline)
{
	return timeline->memory > 0;
}

static int64_t round_up(int64_t time, int64_t step)
{
	return (time + step - 1) / step * step;
}

/* The step at which the whole history fits. Live, a column holds a whole number of samples. */
static int64_t widest_step(const struct timeline *timeline)
{
	const int64_t length = timeline->memory ?: timeline->history.to - timeline->history.from;
	const int64_t step = MAX((length + timeline->n_columns - 1) / timeline->n_columns, 1);

	return is_live(timeline) ? round_up(step, timeline->grain) : step;
}

static int64_t current_step(const struct timeline *timeline)
{
	return MIN(timeline->step, widest_step(timeline));
}

struct span timeline_frame(struct timeline *timeline, struct span history, int n_columns)
{
	if (is_live(timeline))
		history.from = MAX(history.from, history.to - timeline->memory);
	timeline->history = history;
	timeline->n_columns = n_columns;

	const int64_t step = current_step(timeline), length = step * n_columns;
	const int64_t first_end = history.from + length;

	if (!is_live(timeline)) {
		timeline->end = MAX(MIN(timeline->end, history.to), first_end);
	} else {
		/* Columns keep their samples as they move left, so that the line does not shimmer.
		 */
		if (timeline->follows || timeline->end > history.to)
			timeline->end = history.to;
		timeline->end = round_up(timeline->end, step);
	}
	timeline->shown = (struct span){ timeline->end - length, timeline->end };
	return timeline->shown;
}

/* Never so far back that less of the history is in view. */
static void move_to(struct timeline *timeline, int64_t end)
{
	const struct span history = timeline->history;
	const int64_t length = current_step(timeline) * timeline->n_columns;

	timeline->end = MIN(MAX(end, history.from + length), history.to);
}

static void zoom_to(struct timeline *timeline, int64_t step)
{
	const int64_t middle =
		timeline->shown.from + (timeline->shown.to - timeline->shown.from) / 2;

	timeline->step = step;
	move_to(timeline, middle + current_step(timeline) * timeline->n_columns / 2);
}

void timeline_zoom_in(struct timeline *timeline)
{
	const int64_t now = current_step(timeline);
	int64_t step = timeline->grain;

	while (step * 3 < now)
		step *= 2;
	zoom_to(timeline, step);
}

void timeline_zoom_out(struct timeline *timeline)
{
	const int64_t step = 2 * current_step(timeline);

	zoom_to(timeline, step < widest_step(timeline) ? step : TIMELINE_WHOLE);
}

void timeline_toggle_pause(struct timeline *timeline)
{
	timeline->follows = is_live(timeline) && !timeline->follows;
}

void timeline_scroll(struct timeline *timeline, int direction)
{
	const int64_t distance = current_step(timeline) * MAX(timeline->n_columns / 4, 1);

	if (direction < 0)
		timeline->follows = false;
	move_to(timeline, timeline->end + direction * distance);
}

void timeline_to_start(struct timeline *timeline)
{
	timeline->follows = false;
	move_to(timeline, 0);
}

void timeline_to_end(struct timeline *timeline)
{
	timeline->follows = is_live(timeline);
	move_to(timeline, timeline->history.to);
}
