/* SPDX-License-Identifier: MIT */
/* The history of every GPU that a source shows, ready to be drawn. */
#pragma once

#include "chart/panel.h"
#include "history/history.h"
#include "util/buffer.h"

/* The panels of one GPU, or of one client. */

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

/* Its texts are empty where the source has none. */
struct chart_gpu {
	char *host;
	char *pci;
	char *name;
	int64_t index;
	int64_t partition; /* -1 for a whole GPU */
	int64_t segment; /* 0 unless segments are kept apart */
	struct track track;
};

struct chart {
	struct chart_gpu *gpus; /* in the order of their first samples */
	size_t n_gpus;
	struct time_range span;
	struct arrival arrival; /* of the sample that came last */
	bool has_many_hosts;
	bool splits_segments; /* set it before the first sample */

	size_t *ids;
	size_t n_ids;
	struct field_set standing_by; /* those of IDS that are drawn only in place of another */
	struct field_set given; /* the fields that any segment holds */
	struct retention retention;
	size_t capacity;
	size_t cursor;
	int64_t segment;
	int64_t origin; /* the time at which that segment's elapsed time was 0 */
};

/* FIELDS is as -o takes it, or NULL. One that is no quantity is a usage error. */
void chart_init(struct chart *chart, const char *fields, const struct retention *retention);
void chart_free(struct chart *chart);
/* Adds the GPU fields that a source must give. */
void chart_needs(const struct chart *chart, struct field_set *fields);
/* Returns false if the sample has no place on a time axis, and was left out. */
bool chart_add(struct chart *chart, const struct table *gpus, const struct segment *segment);
/* The GPU of a client's row of that sample, or NULL. */
const struct chart_gpu *chart_gpu_of(struct chart *chart, const struct value *client);

/* Whether to draw PANEL: it has readings, and does not merely stand by for another that has. */
bool chart_shows(const struct chart *chart, const struct chart_gpu *gpu, const struct panel *panel);
/* The time that GPU shares with the others of its host, so that their charts line up. */
struct time_range chart_span_of(const struct chart *chart, const struct chart_gpu *gpu);
/* Appends "node7  GPU 0  Radeon RX 6900 XT". */
void chart_gpu_title(const struct chart_gpu *gpu, bool with_host, struct buffer *out);
/* Appends "no readings: power (asleep), fan (unsupported)", if any panel is left out for that. */
void chart_gpu_absences(const struct chart *chart, const struct chart_gpu *gpu, struct buffer *out);

/* The text of field ID, or "" if ROW has none. */
static inline const char *text_or_empty(const struct value *row, size_t id)
{
	return value_ok(&row[id]) ? row[id].text : "";
}

static inline int64_t number_or(const struct value *row, size_t id, int64_t otherwise)
{
	return value_ok(&row[id]) ? row[id].number : otherwise;
}

/* Makes *KEPT, which is allocated or NULL, a copy of TEXT. An empty TEXT replaces nothing. */
void keep_text(char **kept, const char *text);
