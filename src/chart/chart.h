/* SPDX-License-Identifier: MIT */
/*
 * The history of every GPU that a source shows, ready to be drawn, in the main process. chart.c
 * puts each sample on the time axis and adds its rows to a track for each GPU. A track has a
 * panel.c for each field, which keeps the readings in series.c. To draw, plot.c puts a panel on a
 * canvas.c of characters, for top and --chart, and svg.c writes a picture. ruler.c and scale.c
 * give both the marks on their axes, and phases.c the bands of a recorded command.
 */
#pragma once

#include "chart/panel.h"
#include "chart/phases.h"
#include "history/history.h"
#include "model/gpu-id.h"
#include "util/buffer.h"

/* Where a sample lies on the time axis, and how it follows the one before. */
struct arrival {
	int64_t time;
	int64_t interval; /* 0 if unknown */
	int64_t waited; /* for slow GPUs, since the sample before */
	bool missed; /* ticks were skipped before the sample, and not for that wait */
	bool precedes_command; /* so it has no part in a mean, as in a summary */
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
	struct reach latest; /* of the sample that came last */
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
	bool shares_memory; /* most of what it may use is the machine's */
	struct track track;
	struct series phases;
	struct buffer footer; /* lines for a report to put under the charts */
};

struct chart {
	struct chart_gpu *gpus; /* by their numbers in GPU_IDS */
	size_t n_gpus;
	struct time_range span;
	struct arrival arrival; /* of the sample that came last */
	bool left_out; /* a sample has come since, which was too brief to draw */
	bool has_many_hosts;
	struct phase_names phase_names;
	struct gpu_ids gpu_ids;

	size_t *ids;
	size_t n_ids;
	size_t n_drawn; /* the IDS after these are only kept */
	struct field_set fallbacks; /* the fields in IDS that are drawn only in place of another */
	struct field_set given; /* the fields that any segment holds */
	struct retention retention;
	size_t capacity;
	int64_t segment;
	int64_t origin; /* the time at which that segment's elapsed time was 0 */
};

/* FIELDS is as -o takes it, or NULL. A field that is no quantity is a usage error. */
void chart_init(struct chart *chart, const char *fields, const struct retention *retention);
/* Before the first sample: keeps the history of field ID too, but does not draw it. */
void chart_keep(struct chart *chart, size_t id);
void chart_free(struct chart *chart);
/* Whether a field of the GPU schema is a reading that has a chart. */
bool chart_can_draw(const struct field *field);
/* Adds the GPU fields that a source must give. */
void chart_needs(const struct chart *chart, struct field_set *fields);
/* Returns false if the sample has no place on a time axis, and was left out. */
bool chart_add(struct chart *chart, const struct sample *sample, const struct segment *segment);

/* Whether to draw PANEL, which must have readings, and not be the fallback of a field that has. */
bool chart_shows(const struct chart *chart, const struct chart_gpu *gpu, const struct panel *panel);
/* What to draw for the field at PLACE in IDS, where one panel must do: maybe its fallback, or NULL.
 */
const struct panel *chart_panel(const struct chart *chart, const struct chart_gpu *gpu,
				size_t place);
/* The time that GPU shares with the others of its host, so that their charts line up. */
struct time_range chart_span_of(const struct chart *chart, const struct chart_gpu *gpu);
/* Appends "node7  GPU 0  Radeon RX 6900 XT". */
void chart_gpu_title(const struct chart_gpu *gpu, bool with_host, struct buffer *out);
/* Appends "no readings: power (asleep), fan (unsupported)", if any panel is left out for that. */
void chart_gpu_absences(const struct chart *chart, const struct chart_gpu *gpu, struct buffer *out);
