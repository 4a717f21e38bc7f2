/* SPDX-License-Identifier: MIT */
/* Draws panels on a canvas, in Braille dots or the nearest ASCII. */
#pragma once

#include "chart/canvas.h"
#include "chart/panel.h"

/* The columns left of a plot that its axis takes. */
#define PLOT_GUTTER 7

/* How many columns of dots a plot WIDTH wide has. */
static inline int plot_dots(int width)
{
	return 2 * MAX(width - PLOT_GUTTER, 1);
}

/* Lines that a panel takes besides its caption and its dots: one if it marks throttling. */
int plot_extra_lines(const struct panel *panel);
/* The name of PANEL, with LIVE its latest reading, its range in SPAN, and a legend if there is
 * room. */
void plot_caption(struct pen *pen, const struct panel *panel, struct time_range span, bool live);
/* The vertical axis, dots and marks of PANEL. */
void plot_panel(struct canvas *canvas, struct box box, const struct panel *panel,
		struct time_range span);
/* The time axis, on the first line of BOX. */
void plot_ruler(struct canvas *canvas, struct box box, struct time_range span);
