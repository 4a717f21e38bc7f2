/* SPDX-License-Identifier: MIT */
/* The panels of one GPU, or of one client. */
#pragma once

#include "chart/panel.h"

/* Where a sample lies on the time axis, and how it follows the one before. */
struct arrival {
	int64_t time;
	int64_t interval; /* 0 if unknown */
	bool missed; /* ticks were skipped before it */
};

/* The fields to draw, in order. */
struct panel_list {
	const struct schema *schema;
	const size_t *ids;
	size_t n_ids;
};

struct track {
	struct panel *panels;
	size_t n_panels;
	struct time_range span; /* of all its samples; empty before the first */
	int64_t latest; /* the time of the one that came last */
};

void track_init(struct track *track, const struct panel_list *list,
		const struct retention *retention);
void track_add(struct track *track, const struct value *row, const struct arrival *arrival);
void track_free(struct track *track);

/* The panel of field ID, or NULL. */
const struct panel *track_panel(const struct track *track, size_t id);
/* The least span that holds both. One of no length holds nothing. */
struct time_range span_join(struct time_range a, struct time_range b);
