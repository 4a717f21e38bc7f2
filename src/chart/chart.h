/* SPDX-License-Identifier: MIT */
/*
 * The history of every GPU that a source shows, ready to be drawn, in the main process. chart.c
 * puts each sample on the time axis and adds its rows to a track for each GPU. A track has a
 * panel.c for each field, which keeps the readings in series.c. To draw, plot.c puts a panel on a
 * canvas.c of characters, for top and --chart, and svg.c writes a picture. ruler.c gives both the
 * marks on their axes.
 */
#pragma once

#include "chart/panel.h"
#include "history/history.h"
#include "model/gpu-id.h"
#include "util/buffer.h"

/* Where a sample lies on the time axis, and how it follows the one before. */
struct arrival {
	int64_t time;
	int64_t interval; /* 0 if unknown */
	int64_t waited; /* for slow GPUs, since the sample before */
	bool missed; /* ticks were skipped before the sample, and not for that wait */
};

/* The fields to draw, in order. */
struct panel_list {
	const struct schema *schema;
	const size_t *ids;
	size_t n_ids;
};

/* The panels of one GPU, or of one client. */
struct track {
	struct panel *panels;
	size_t n_panels;
	struct time_range span; /* of all its samples; empty before the first */
	int64_t latest; /* the time of the sample that came last */
};

void track_init(struct track *track, const struct panel_list *list,
		const struct retention *retention);
void track_add(struct track *track, const struct value *row, const struct arrival *arrival);
void track_free(struct track *track);

/* The panel of field ID, or NULL. */
const struct panel *track_panel(const struct track *track, size_t id);
/* The least range that holds A and B. A range of no length holds nothing. */
struct time_range time_range_join(struct time_range a, struct time_range b);

/* The texts are empty where the source has none. */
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
	struct chart_gpu *gpus; /* by their numbers in GPU_IDS */
	size_t n_gpus;
	struct time_range span;
	struct arrival arrival; /* of the sample that came last */
	bool has_many_hosts;
	struct gpu_ids gpu_ids;

	size_t *ids;
	size_t n_ids;
	struct field_set fallbacks; /* the fields in IDS that are drawn only in place of another */
	struct field_set given; /* the fields that any segment holds */
	struct retention retention;
	size_t capacity;
	int64_t segment;
	int64_t origin; /* the time at which that segment's elapsed time was 0 */
};

/* FIELDS is as -o takes it, or NULL. A field that is no quantity is a usage error. */
void chart_init(struct chart *chart, const char *fields, const struct retention *retention);
void chart_free(struct chart *chart);
/* Whether a field of the GPU schema is a reading that has a chart. */
bool chart_can_draw(const struct field *field);
/* Adds the GPU fields that a source must give. */
void chart_needs(const struct chart *chart, struct field_set *fields);
/* Returns false if the sample has no place on a time axis, and was left out. */
bool chart_add(struct chart *chart, const struct table *gpus, const struct segment *segment);

/* Whether to draw PANEL, which must have readings, and not be the fallback of a field that has. */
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

/* Makes *KEPT, which is allocated or NULL, a copy of TEXT. An empty TEXT replaces nothing. */
void keep_text(char **kept, const char *text);
