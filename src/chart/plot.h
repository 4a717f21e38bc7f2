/* SPDX-License-Identifier: MIT */
/* Draws panels on a canvas, in Braille dots or the nearest ASCII. */
#pragma once

#include "chart/canvas.h"
#include "chart/panel.h"
#include "chart/phases.h"

/* The columns left of a plot that its axis takes. */
#define PLOT_GUTTER 7

/* How many columns of dots a plot WIDTH wide has. */
static inline int plot_dots(int width)
{
	return 2 * MAX(width - PLOT_GUTTER, 1);
}

/* The name of PANEL, with LIVE its latest reading, and as room allows its range and mean in SPAN.
 */
void plot_caption(struct pen *pen, const struct panel *panel, struct time_range span, bool live);
/* The vertical axis and the dots of PANEL. */
void plot_panel(struct canvas *canvas, struct box box, const struct panel *panel,
		struct time_range span);
/* The same in INK, filled up to each column's peak: low plots that touch can then be told apart. */
void plot_area(struct canvas *canvas, struct box box, const struct panel *panel,
	       struct time_range span, enum ink ink);
/* On the first line of BOX, a mark under each column in which PANEL's clock was held down. */
void plot_throttling(struct canvas *canvas, struct box box, const struct panel *panel,
		     struct time_range span);
/* On the first line of BOX, the start and the name of each phase. */
void plot_phases(struct canvas *canvas, struct box box, const struct series *phases,
		 const struct phase_names *names, struct time_range span);
/* The time axis, on the first line of BOX. */
void plot_ruler(struct canvas *canvas, struct box box, struct time_range span);
