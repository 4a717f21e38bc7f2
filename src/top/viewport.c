/* SPDX-License-Identifier: MIT */
#include "top/viewport.h"

#include "chart/ruler.h"
#include "util/macros.h"

/* In view at the closest zoom. */
#define LEAST_SAMPLES 20

static bool is_live(const struct viewport *viewport)
{
	return viewport->memory > 0;
}

static int64_t round_up(int64_t time, int64_t step)
{
	return (time + step - 1) / step * step;
}

static int64_t whole_length(const struct viewport *viewport)
{
	return MAX(viewport->memory ?: viewport->history.to - viewport->history.from, 1);
}

static int64_t current_length(const struct viewport *viewport)
{
	return MIN(viewport->length, whole_length(viewport));
}

/* The time for a column of dots. */
static int64_t current_step(const struct viewport *viewport)
{
	return (current_length(viewport) + viewport->n_columns - 1) / viewport->n_columns;
}

struct time_range viewport_frame(struct viewport *viewport, struct time_range history,
				 int n_columns)
{
	if (is_live(viewport))
		history.from = MAX(history.from, history.to - viewport->memory);
	viewport->history = history;
	viewport->n_columns = n_columns;

	const int64_t step = current_step(viewport), length = step * n_columns;
	const int64_t first_end = history.from + length;

	if (!is_live(viewport)) {
		viewport->end = MAX(MIN(viewport->end, history.to), first_end);
	} else if (viewport->follows || viewport->end > history.to) {
		viewport->end = history.to;
	}

	/* Columns keep their samples as they move left, so that the line does not shimmer. */
	const int64_t end = viewport->follows ? round_up(viewport->end, step) : viewport->end;
	viewport->shown = (struct time_range){ end - length, end };
	return viewport->shown;
}

/* Never so far back that less of the history is in view. */
static void move_to(struct viewport *viewport, int64_t end)
{
	const struct time_range history = viewport->history;
	const int64_t length = current_step(viewport) * viewport->n_columns;

	viewport->end = MIN(MAX(end, history.from + length), history.to);
}

static void zoom_to(struct viewport *viewport, int64_t length)
{
	const int64_t middle =
		viewport->shown.from + (viewport->shown.to - viewport->shown.from) / 2;

	viewport->length = length;
	move_to(viewport, middle + current_step(viewport) * viewport->n_columns / 2);
}

void viewport_zoom_in(struct viewport *viewport)
{
	int64_t length = round_duration_after(LEAST_SAMPLES * viewport->grain - 1);

	while (round_duration_after(length) < current_length(viewport))
		length = round_duration_after(length);
	zoom_to(viewport, MIN(length, viewport->length));
}

void viewport_zoom_out(struct viewport *viewport)
{
	const int64_t length = round_duration_after(current_length(viewport));

	zoom_to(viewport, length < whole_length(viewport) ? length : VIEWPORT_WHOLE);
}

void viewport_toggle_pause(struct viewport *viewport)
{
	viewport->follows = is_live(viewport) && !viewport->follows;
}

void viewport_scroll(struct viewport *viewport, int direction)
{
	const int64_t distance = current_step(viewport) * MAX(viewport->n_columns / 4, 1);

	if (direction < 0)
		viewport->follows = false;
	move_to(viewport, viewport->end + direction * distance);
}

void viewport_to_start(struct viewport *viewport)
{
	viewport->follows = false;
	move_to(viewport, 0);
}

void viewport_to_end(struct viewport *viewport)
{
	viewport->follows = is_live(viewport);
	move_to(viewport, viewport->history.to);
}
