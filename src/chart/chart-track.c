/* SPDX-License-Identifier: MIT */
#include "chart/chart-track.h"

#include "history/history.h"
#include "util/alloc.h"

void track_init(struct track *track, const struct panel_list *list,
		const struct retention *retention)
{
	*track = (struct track){
		.panels = xcalloc(list->n_ids, sizeof(*track->panels)),
		.n_panels = list->n_ids,
	};
	for (size_t i = 0; i < list->n_ids; i++)
		panel_init(&track->panels[i], list->schema, list->ids[i], retention);
}

static bool follows_on(const struct track *track, const struct arrival *arrival)
{
	return track->span.to && arrival->time > track->latest && !arrival->missed &&
	       !history_is_gap(arrival->time - track->latest, arrival->interval);
}

void track_add(struct track *track, const struct value *row, const struct arrival *arrival)
{
	const int64_t since = follows_on(track, arrival) ? track->latest : arrival->time;

	for (size_t i = 0; i < track->n_panels; i++)
		panel_add(&track->panels[i], row, since, arrival->time);
	track->span =
		span_join(track->span, (struct time_range){ arrival->time, arrival->time + 1 });
	track->latest = arrival->time;
}

void track_free(struct track *track)
{
	for (size_t i = 0; i < track->n_panels; i++)
		panel_free(&track->panels[i]);
	free(track->panels);
}

const struct panel *track_panel(const struct track *track, size_t id)
{
	for (size_t i = 0; i < track->n_panels; i++)
		if (track->panels[i].id == id)
			return &track->panels[i];
	return NULL;
}

struct time_range span_join(struct time_range a, struct time_range b)
{
	if (a.from == a.to)
		return b;
	if (b.from == b.to)
		return a;
	return (struct time_range){ MIN(a.from, b.from), MAX(a.to, b.to) };
}
