/* SPDX-License-Identifier: MIT */
/* The chart of one field: what is drawn with the field, and on what scale. */
#pragma once

#include "chart/canvas.h"
#include "chart/series.h"
#include "model/schema.h"
#include "model/value.h"

struct panel {
	size_t id;
	const struct field *field;
	const struct panel_rule *rule;

	struct series actual;
	struct series requested; /* of a clock */
	struct series throttled; /* 1 while a clock was held down, and otherwise empty */
	struct range floors; /* every lower and upper limit that was seen */
	struct range ceilings;
	struct value latest;
};

/* The values at the bottom and the top of a plot; HIGH is above LOW. */
struct scale {
	int64_t low;
	int64_t high;
};

/* Adds field ID and the fields that its panel draws with it. */
void panel_needs(size_t id, struct field_set *fields);
void panel_init(struct panel *panel, const struct schema *schema, size_t id,
		const struct retention *retention);
/* SINCE and TIME are as series_add() takes them. */
void panel_add(struct panel *panel, const struct value *row, int64_t since, int64_t time);
void panel_free(struct panel *panel);

/* From the field's lower limit to its upper one, and further if a reading in SPAN lies outside. */
struct scale panel_scale(const struct panel *panel, struct time_range span);
/* Where VALUE lies on a scale of STEPS + 1 levels; 0 is the top. */
int scale_level(struct scale scale, int64_t value, int steps);

enum ink panel_ink(const struct panel *panel);
/* What the upper limit is called: "limit", "total" or "max". */
const char *panel_ceiling_name(const struct panel *panel);
const char *panel_unit(const struct panel *panel);

#define PANEL_TEXT_SIZE 96
/* VALUE for an axis: "250", not "250.00". Returns TEXT. */
const char *panel_label(char text[PANEL_TEXT_SIZE], const struct panel *panel, int64_t value);
/* "12.50 to 250.00 W", or "12.50 W" if that is all of RANGE. Returns TEXT. */
const char *panel_quantity(char text[PANEL_TEXT_SIZE], const struct panel *panel,
			   struct range range);
/* The same for the readings in SPAN, or why there are none. */
const char *panel_summary(char text[PANEL_TEXT_SIZE], const struct panel *panel,
			  struct time_range span);
