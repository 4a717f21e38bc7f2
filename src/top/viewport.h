/* SPDX-License-Identifier: MIT */
/* Which part of the history is on the screen: zoom, pause and scrolling. */
#pragma once

#include "chart/series.h"

#define VIEWPORT_WHOLE INT64_MAX

struct viewport {
	int64_t grain; /* the interval of the samples */
	int64_t memory; /* how far back a live source is kept; 0 for a recording */
	int64_t length; /* of the time in view, or VIEWPORT_WHOLE */
	bool follows; /* the right edge stays at the newest sample */
	int64_t end; /* where the right edge is otherwise */

	/* What viewport_frame() was last given, and what it chose. */
	struct time_range history;
	int n_columns;
	struct time_range shown;
};

/* The span to draw in N_COLUMNS columns of dots, given the HISTORY of all samples so far. */
struct time_range viewport_frame(struct viewport *viewport, struct time_range history,
				 int n_columns);
void viewport_zoom_in(struct viewport *viewport);
void viewport_zoom_out(struct viewport *viewport);
void viewport_toggle_pause(struct viewport *viewport);
/* By a quarter of the screen; DIRECTION is -1 or 1. */
void viewport_scroll(struct viewport *viewport, int direction);
void viewport_to_start(struct viewport *viewport);
void viewport_to_end(struct viewport *viewport);
