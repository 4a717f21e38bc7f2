/* SPDX-License-Identifier: MIT */
/* The chart of one field: what is drawn with the field, and on what scale. */
#pragma once

#include "chart/canvas.h"
#include "chart/scale.h"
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

/* Adds field ID and the fields that its panel draws with it. */
void panel_needs(size_t id, struct field_set *fields);
void panel_init(struct panel *panel, const struct schema *schema, size_t id,
		const struct retention *retention);
void panel_add(struct panel *panel, const struct value *row, struct reach reach);
void panel_free(struct panel *panel);

/* Holds the field's limits, and every reading in SPAN. */
struct scale panel_scale(const struct panel *panel, struct time_range span);

enum ink panel_ink(const struct panel *panel);
/* What the upper limit is called: "limit", "total" or "max". */
const char *panel_ceiling_name(const struct panel *panel);
size_t panel_ceiling_id(const struct panel *panel);
const char *panel_unit(const struct panel *panel);

#define PANEL_TEXT_SIZE 96
/* "12.50 to 250.00 W", or "12.50 W" if that is all of RANGE. Returns TEXT. */
const char *panel_quantity(char text[PANEL_TEXT_SIZE], const struct panel *panel,
			   struct range range);
/* The same for the readings in SPAN, or why there are none. */
const char *panel_summary(char text[PANEL_TEXT_SIZE], const struct panel *panel,
			  struct time_range span);
/* "mean 81.25 W", or "" unless the readings in SPAN differ. Returns TEXT. */
const char *panel_mean(char text[PANEL_TEXT_SIZE], const struct panel *panel,
		       struct time_range span);
