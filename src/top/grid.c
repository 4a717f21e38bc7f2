/* SPDX-License-Identifier: MIT */
#include "top/grid.h"

#include <inttypes.h>

#include "chart/plot.h"
#include "util/alloc.h"
#include "util/text.h"

#define COLUMN_WIDTH 36 /* the least for charts that stand side by side */
#define COLUMN_GAP 2
/* Of a chart with its caption. */
#define LEAST_HEIGHT 3
#define GOOD_HEIGHT 7

struct cell {
	const struct panel *panel; /* NULL where a GPU lacks the field */
	const struct track *track;
	const struct chart_gpu *gpu; /* to be named in the caption, or NULL */
	size_t place; /* of the field among TRACK's panels, to name it where PANEL is NULL */
};

/* CELLS fill each column from the top. */
struct grid {
	struct cell *cells;
	int n_cells;
	int n_columns;
	bool has_captions;
	bool has_marks; /* every clock's chart has a line for throttling, so that they line up */
	const struct chart_gpu *phased; /* whose phases are drawn, or NULL */
};

static int divide_up(int count, int size)
{
	return (count + size - 1) / size;
}

static int most_columns(struct box box)
{
	return MAX((box.width + COLUMN_GAP) / (COLUMN_WIDTH + COLUMN_GAP), 1);
}

/* How many charts of that HEIGHT fit above a time axis. */
static int most_rows(struct box box, int height)
{
	return MAX((box.height - 1) / height, 0);
}

static void draw_cell(const struct top_state *top, struct canvas *canvas, struct box box,
		      const struct grid *grid, const struct cell *cell)
{
	const struct time_range span = top->viewport.shown;
	const char *gpu = cell->gpu ? PATHF("GPU %" PRId64, cell->gpu->index) : NULL;
	struct pen pen = pen_in(canvas, box, grid->has_captions ? 0 : box.height - 1);

	if (grid->has_captions) {
		if (gpu && top->chart.has_many_hosts)
			pen_printf(&pen, INK_BOLD, "%s ", cell->gpu->host);
		if (gpu)
			pen_printf(&pen, INK_BOLD, "%s  ", gpu);
		if (cell->panel)
			plot_caption(&pen, cell->panel, span, top_is_current(top, cell->track));
		else
			pen_printf(&pen, INK_FAINT, "%s  no readings",
				   cell->track->panels[cell->place].field->name);
		box.y++;
		box.height--;
	}
	if (cell->panel && cell->panel->id == GPU_FREQ && grid->has_marks && box.height > 1) {
		box.height--;
		plot_throttling(canvas, (struct box){ box.x, box.y + box.height, box.width, 1 },
				cell->panel, span);
	}
	if (cell->panel && grid->has_captions)
		plot_panel(canvas, box, cell->panel, span);
	else if (cell->panel)
		plot_area(canvas, box, cell->panel, span,
			  (cell - grid->cells) % 2 ? INK_PLAIN : panel_ink(cell->panel));
	if (!grid->has_captions && gpu)
		pen_printf(&pen, INK_BOLD, "%-*s", PLOT_GUTTER - 1,
			   gpu + (strlen(gpu) < PLOT_GUTTER ? 0 : strlen("GPU ")));
}

static void draw_grid(struct top_state *top, struct canvas *canvas, struct box box,
		      struct grid *grid)
{
	if (!grid->n_cells)
		return;

	const int n_rows = divide_up(grid->n_cells, grid->n_columns);
	const int n_columns = divide_up(grid->n_cells, n_rows);
	const int width = (box.width + COLUMN_GAP) / n_columns - COLUMN_GAP;
	const bool has_phases = grid->phased && box.height > 1 + 2 * n_rows;
	const int lines = box.height - 1 - has_phases;
	/* Plots of one field are equally high, since they are compared. */
	const int used = grid->cells[0].gpu ? lines - lines % n_rows : lines;
	const struct time_range span =
		viewport_frame(&top->viewport, top->chart.span, plot_dots(width));

	if (lines < n_rows)
		return;
	for (int i = 0; i < grid->n_cells; i++)
		grid->has_marks |=
			grid->cells[i].panel && !series_is_empty(&grid->cells[i].panel->throttled);
	for (int column = 0; column < n_columns; column++) {
		/* A GPU's first field takes the room of those that the grid has too few. */
		const int n_spare = grid->cells[0].gpu ? 0 : n_rows * n_columns - grid->n_cells;
		const int first = MAX(column * n_rows - n_spare, 0);
		const int end = MIN((column + 1) * n_rows - n_spare, grid->n_cells);
		struct box cell = { box.x + column * (width + COLUMN_GAP), box.y, width, 0 };

		for (int i = first; i < end; i++, cell.y += cell.height) {
			const int bottom = (i + 1 + n_spare - column * n_rows) * used / n_rows;

			cell.height = box.y + bottom - cell.y;
			draw_cell(top, canvas, cell, grid, &grid->cells[i]);
		}
		if (has_phases) {
			plot_phases(canvas, cell, &grid->phased->phases, &top->chart.phase_names,
				    span);
			cell.y++;
		}
		plot_ruler(canvas, cell, span);
	}
}

/* One GPU's or client's cells, in as few columns as give them a good height. */
static void draw_own_grid(struct top_state *top, struct canvas *canvas, struct box box,
			  struct grid *grid)
{
	const int n_rows = MAX(most_rows(box, LEAST_HEIGHT), 1), n_all = grid->n_cells;
	AUTO(freep) struct cell *cells = xcalloc((size_t)n_all + 1, sizeof(*cells));

	grid->n_columns =
		MIN(divide_up(n_all, MAX(most_rows(box, GOOD_HEIGHT), 1)), most_columns(box));
	grid->n_cells = MIN(n_all, n_rows * grid->n_columns);
	top->n_fields = grid->n_cells < n_all ? (size_t)n_all : 0;
	for (int i = 0; i < grid->n_cells; i++)
		cells[i] =
			grid->cells[((top->n_fields ? top->field : 0) + (size_t)i) % (size_t)n_all];
	grid->cells = cells;
	grid->has_captions = true;
	draw_grid(top, canvas, box, grid);
}

/* Of the kinds of engine and of memory, only the ones that CLIENT has used. */
void grid_draw_client(struct top_state *top, struct canvas *canvas, struct box box,
		      const struct tracked_client *client)
{
	const struct track *track = &client->track;
	AUTO(freep) struct cell *cells = xcalloc(track->n_panels, sizeof(*cells));
	struct grid grid = { .cells = cells };

	for (const struct panel *panel = track->panels; panel < track->panels + track->n_panels;
	     panel++)
		if (panel->id == CLIENT_UTIL || series_range(&panel->actual, track->span).high > 0)
			cells[grid.n_cells++] = (struct cell){ .panel = panel, .track = track };
	draw_own_grid(top, canvas, box, &grid);
}

static const struct chart_gpu *if_phased(const struct chart_gpu *gpu)
{
	return series_is_empty(&gpu->phases) ? NULL : gpu;
}

static void draw_one_gpu(struct top_state *top, struct canvas *canvas, struct box box,
			 const struct chart_gpu *gpu)
{
	const struct track *track = &gpu->track;
	AUTO(freep) struct cell *cells = xcalloc(track->n_panels, sizeof(*cells));
	struct grid grid = { .cells = cells, .phased = if_phased(gpu) };

	for (size_t i = 0; i < track->n_panels; i++)
		if (chart_shows(&top->chart, gpu, &track->panels[i]))
			cells[grid.n_cells++] =
				(struct cell){ .panel = &track->panels[i], .track = track };
	draw_own_grid(top, canvas, box, &grid);
}

/* Fills FIELDS with the places of those that any of the GPUS has, and returns their number. */
static int find_fields(const struct chart *chart, const size_t *gpus, int n_gpus, size_t *fields)
{
	int n_fields = 0;

	for (size_t place = 0; place < chart->n_drawn; place++) {
		bool any = false;

		for (int i = 0; i < n_gpus; i++)
			any |= chart_panel(chart, &chart->gpus[gpus[i]], place) != NULL;
		if (any)
			fields[n_fields++] = place;
	}
	return n_fields;
}

/* Each GPU gets a column, or a row, whichever shows more fields; failing both, one small plot. */
static void draw_many_gpus(struct top_state *top, struct canvas *canvas, struct box box,
			   const size_t *gpus, int n_gpus)
{
	const struct chart *chart = &top->chart;
	AUTO(freep) size_t *fields = xcalloc(chart->n_drawn, sizeof(*fields));
	const int n_all = find_fields(chart, gpus, n_gpus, fields);
	const int n_down =
		n_gpus <= most_columns(box) ? MIN(most_rows(box, LEAST_HEIGHT + 1), n_all) : 0;
	const int n_across =
		n_gpus <= most_rows(box, LEAST_HEIGHT) ? MIN(most_columns(box), n_all) : 0;
	const int n_fields = MAX(MAX(n_down, n_across), 1);
	const bool by_column = n_down >= n_across;
	AUTO(freep) struct cell *cells = xcalloc((size_t)n_gpus * (size_t)n_fields, sizeof(*cells));
	struct grid grid = { cells, n_gpus * n_fields, by_column ? n_gpus : n_fields, true,
			     .phased = chart->has_many_hosts ? NULL
							     : if_phased(&chart->gpus[gpus[0]]) };

	if (!n_all)
		return;
	top->n_fields = n_fields < n_all ? (size_t)n_all : 0;

	const size_t first = top->n_fields ? top->field : 0;
	for (int i = 0; i < grid.n_cells; i++) {
		const struct chart_gpu *gpu =
			&chart->gpus[gpus[by_column ? i / n_fields : i % n_gpus]];
		const size_t field = first + (size_t)(by_column ? i % n_fields : i / n_gpus);
		const size_t place = fields[field % (size_t)n_all];

		cells[i] = (struct cell){ chart_panel(chart, gpu, place), &gpu->track,
					  by_column || i < n_gpus ? gpu : NULL, place };
	}
	if (!n_down && !n_across) {
		grid.n_columns = MIN(divide_up(n_gpus, MAX(most_rows(box, LEAST_HEIGHT), 1)),
				     most_columns(box));
		grid.has_captions =
			divide_up(n_gpus, grid.n_columns) <= most_rows(box, LEAST_HEIGHT);
	}
	if (!grid.has_captions) {
		const struct panel *panel = &cells[0].track->panels[fields[first % (size_t)n_all]];
		struct pen pen = pen_in(canvas, box, 0);

		pen_write(&pen, panel_ink(panel), panel->field->name);
		if (panel->field->unit != UNIT_BYTES && *panel_unit(panel))
			pen_printf(&pen, INK_FAINT, " [%s]", panel_unit(panel));
		box.y++;
		box.height--;
	}
	draw_grid(top, canvas, box, &grid);
}

void grid_draw_gpus(struct top_state *top, struct canvas *canvas, struct box box,
		    const size_t *gpus, int n_gpus)
{
	if (n_gpus == 1)
		draw_one_gpu(top, canvas, box, &top->chart.gpus[gpus[0]]);
	else if (n_gpus > 1)
		draw_many_gpus(top, canvas, box, gpus, n_gpus);
}
