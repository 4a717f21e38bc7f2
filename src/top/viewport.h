/* SPDX-License-Identifier: MIT */
/* Which stretch of the history is on the screen: zoom, pause and scrolling. */
#pragma once

#include "chart/series.h"

#define TIMELINE_WHOLE INT64_MAX

struct timeline {
	int64_t grain; /* the least time for a column of dots */
	int64_t memory; /* how far back a live source is kept; 0 for a recording */
	int64_t step; /* the time for a column, or TIMELINE_WHOLE */
	bool follows; /* the right edge stays at the newest sample */
	int64_t end; /* else it is here */

	/* What timeline_frame() was last given, and what it chose. */
	struct span history;
	int n_columns;
	struct span shown;
};

/* The span to draw in N_COLUMNS columns of dots, given that of all the samples so far. */
struct span timeline_frame(struct timeline *timeline, struct span history, int n_columns);
void timeline_zoom_in(struct timeline *timeline);
void timeline_zoom_out(struct timeline *timeline);
void timeline_toggle_pause(struct timeline *timeline);
/* By a quarter of the screen; DIRECTION is -1 or 1. */
void timeline_scroll(struct timeline *timeline, int direction);
void timeline_to_start(struct timeline *timeline);
void timeline_to_end(struct timeline *timeline);
