/* SPDX-License-Identifier: MIT */
/* The layout: a line of title and state, the charts, the client list and a line of keys. */
#include <inttypes.h>

#include "chart/plot.h"
#include "chart/ruler.h"
#include "top/client-list.h"
#include "top/state.h"
#include "util/alloc.h"
#include "util/text.h"

#define LEAST_WIDTH 20
#define LEAST_HEIGHT 5
#define COLUMN_WIDTH 38 /* the least for charts that stand side by side */
#define COLUMN_GAP 2
#define TILE_HEIGHT 3

/* One drawing. The layouts say in TITLE what they show, and in KEYS which keys they add. */
struct frame {
	struct top_state *top;
	struct canvas *canvas;
	struct buffer title;
	const char *keys;
};

static struct time_range frame_span(const struct frame *frame, int width)
{
	struct top_state *top = frame->top;

	return viewport_frame(&top->viewport, top->chart.span, plot_dots(width));
}

static struct box column_of(struct box box, int column, int n_columns)
{
	box.width = (box.width + COLUMN_GAP) / n_columns - COLUMN_GAP;
	box.x += column * (box.width + COLUMN_GAP);
	return box;
}

static struct box last_line(struct box box)
{
	return (struct box){ box.x, box.y + box.height - 1, box.width, 1 };
}

static struct box below_first_line(struct box box)
{
	return (struct box){ box.x, box.y + 1, box.width, box.height - 1 };
}

/* A caption and a plot for each panel, over one time axis. In a low box only the captions fit. */
static void draw_stack(const struct frame *frame, struct box box, const struct panel **panels,
		       int n_panels, const struct track *track)
{
	const struct time_range span = frame_span(frame, box.width);
	const int end = box.y + box.height;
	int spare = box.height - 1 - n_panels, y = box.y;

	for (int i = 0; i < n_panels; i++)
		spare -= plot_extra_lines(panels[i]);
	for (int i = 0; i < n_panels && y < end; i++) {
		const int lines = spare > 0 ? spare / n_panels + (i < spare % n_panels) : 0;
		const int height = lines ? lines + plot_extra_lines(panels[i]) : 0;
		struct pen pen = pen_in(frame->canvas, box, y - box.y);

		plot_caption(&pen, panels[i], span, top_is_current(frame->top, track));
		plot_panel(frame->canvas, (struct box){ box.x, y + 1, box.width, height },
			   panels[i], span);
		y += 1 + height;
	}
	if (n_panels && spare > 0)
		plot_ruler(frame->canvas, (struct box){ box.x, y, box.width, 1 }, span);
}

static void draw_gpu(const struct frame *frame, struct box box, const struct chart_gpu *gpu)
{
	const struct track *track = &gpu->track;
	AUTO(freep) const struct panel **panels = xcalloc(track->n_panels, sizeof(void *));
	AUTO(buffer_free) struct buffer absences = { 0 };
	int n_panels = 0;

	for (size_t i = 0; i < track->n_panels; i++)
		if (chart_shows(&frame->top->chart, gpu, &track->panels[i]))
			panels[n_panels++] = &track->panels[i];
	chart_gpu_absences(&frame->top->chart, gpu, &absences);
	if (absences.length && box.height > n_panels) {
		struct pen pen = pen_in(frame->canvas, box, 0);

		pen_write(&pen, INK_FAINT, absences.data);
		box = below_first_line(box);
	}
	draw_stack(frame, box, panels, n_panels, track);
}

/* Of the kinds of engine and of memory, only the ones that CLIENT has used. */
static bool client_shows(const struct tracked_client *client, const struct panel *panel)
{
	return panel->id == CLIENT_UTIL ||
	       series_range(&panel->actual, client->track.span).high > 0;
}

static void draw_client(struct frame *frame, struct box box, const struct tracked_client *client)
{
	const struct top_state *top = frame->top;
	const struct track *track = &client->track;
	AUTO(freep) const struct panel **panels = xcalloc(track->n_panels, sizeof(void *));
	const bool gone = top->viewport.follows && !top_is_current(top, track);
	int n_panels = 0;

	buffer_printf(&frame->title, "GPU %" PRId64 "  pid %" PRId64 "%s  %s  %s",
		      top->chart.gpus[client->gpu].index, client->pid, gone ? " (gone)" : "",
		      client->user, client->command);
	frame->keys = "Esc back";
	for (size_t i = 0; i < track->n_panels; i++)
		if (client_shows(client, &track->panels[i]))
			panels[n_panels++] = &track->panels[i];
	draw_stack(frame, box, panels, n_panels, track);
}

static void draw_side_by_side(const struct frame *frame, struct box box)
{
	const struct chart *chart = &frame->top->chart;

	for (size_t i = 0; i < chart->n_gpus; i++) {
		const struct box column = column_of(box, (int)i, (int)chart->n_gpus);
		AUTO(buffer_free) struct buffer title = { 0 };
		struct pen pen = pen_in(frame->canvas, column, 0);

		chart_gpu_title(&chart->gpus[i], chart->has_many_hosts, &title);
		pen_write(&pen, INK_BOLD, title.data);
		draw_gpu(frame, below_first_line(column), &chart->gpus[i]);
	}
}

static void draw_tile(const struct frame *frame, struct box box, const struct chart_gpu *gpu,
		      struct time_range span)
{
	const struct panel *panel = &gpu->track.panels[frame->top->field];
	struct pen pen = pen_in(frame->canvas, box, 0);

	if (frame->top->chart.has_many_hosts)
		pen_printf(&pen, INK_BOLD, "%s ", gpu->host);
	pen_printf(&pen, INK_BOLD, "GPU %" PRId64 "  ", gpu->index);
	plot_caption(&pen, panel, span, top_is_current(frame->top, &gpu->track));
	pen_append(&pen, INK_FAINT, gpu->name);
	plot_panel(frame->canvas, below_first_line(box), panel, span);
}

/* How many groups of SIZE hold COUNT things; at least one. */
static int divide_up(int count, int size)
{
	return count > size ? 1 + (count - 1) / MAX(size, 1) : 1;
}

/* One field of every GPU, in as few columns as hold them, and in pages if need be. */
static void draw_tiles(struct frame *frame, struct box box)
{
	struct top_state *top = frame->top;
	const int n_gpus = (int)top->chart.n_gpus;
	const int most_rows = MAX((box.height - 1) / TILE_HEIGHT, 1);
	const int most_columns = MAX((box.width + COLUMN_GAP) / (COLUMN_WIDTH + COLUMN_GAP), 1);
	const int n_columns = MIN(divide_up(n_gpus, most_rows), most_columns);
	const int n_rows = MIN(divide_up(n_gpus, n_columns), most_rows);
	const struct time_range span = frame_span(frame, column_of(box, 0, n_columns).width);

	top->n_pages = (size_t)divide_up(n_gpus, n_rows * n_columns);
	top->page = MIN(top->page, top->n_pages - 1);
	if (top->n_pages > 1)
		buffer_printf(&frame->title, ", page %zu of %zu", top->page + 1, top->n_pages);
	frame->keys = top->n_pages > 1 ? "[ ] page  f field  Tab GPU" : "f field  Tab GPU";

	const int first = (int)top->page * n_rows * n_columns;

	for (int i = 0; i < MIN(n_rows * n_columns, n_gpus - first); i++) {
		struct box tile = column_of(box, i / n_rows, n_columns);

		tile.height = (box.height - 1) / n_rows;
		tile.y += i % n_rows * tile.height;
		draw_tile(frame, tile, &top->chart.gpus[first + i], span);
		tile.height++;
		if (i % n_rows == n_rows - 1 || first + i == n_gpus - 1)
			plot_ruler(frame->canvas, last_line(tile), span);
	}
}

static void draw_gpus(struct frame *frame, struct box box)
{
	const struct top_state *top = frame->top;
	const struct chart *chart = &top->chart;

	if (!top->shows_all)
		chart_gpu_title(&chart->gpus[top->gpu], true, &frame->title);
	else if (chart->has_many_hosts || !*chart->gpus[0].host)
		buffer_printf(&frame->title, "%zu GPUs", chart->n_gpus);
	else
		buffer_printf(&frame->title, "%s  %zu GPUs", chart->gpus[0].host, chart->n_gpus);
	frame->keys = chart->n_gpus > 1 ? "Tab GPU" : "";

	if (box.height < 2)
		frame_span(frame, box.width);
	else if (!top->shows_all)
		draw_gpu(frame, box, &chart->gpus[top->gpu]);
	else if (column_of(box, 0, (int)chart->n_gpus).width >= COLUMN_WIDTH)
		draw_side_by_side(frame, box);
	else
		draw_tiles(frame, box);
}

static int list_height(const struct top_state *top, int height)
{
	if (!top->has_clients || top->list.size == LIST_HIDDEN)
		return 0;
	if (top->list.size == LIST_FULL)
		return height;
	return height < 10 ? 0 : MAX(height / 4, 3);
}

static void draw_body(struct frame *frame, struct box box)
{
	struct top_state *top = frame->top;
	const struct tracked_client *client = client_history_find(&top->history, top->client);
	const int height = list_height(top, box.height);

	if (client) {
		draw_client(frame, box, client);
		return;
	}
	top->client = 0;
	top->list.n_rows = 0;
	box.height -= height;
	draw_gpus(frame, box);
	if (height)
		client_list_draw(top, frame->canvas,
				 (struct box){ box.x, box.y + box.height, box.width, height });
}

static void draw_title(const struct frame *frame, struct box box)
{
	const struct viewport *viewport = &frame->top->viewport;
	char length[RULER_TEXT_SIZE], detail[RULER_TEXT_SIZE], state[3 * RULER_TEXT_SIZE];
	struct pen left = pen_in(frame->canvas, box, 0), right = left;

	duration_describe(length, viewport->shown.to - viewport->shown.from);
	if (viewport->follows)
		snprintf(state, sizeof(state), "last %s, every %s", length,
			 duration_describe(detail, viewport->grain));
	else if (viewport->memory)
		snprintf(state, sizeof(state), "PAUSED, %s in view", length);
	else
		snprintf(state, sizeof(state), "%s from %s", length,
			 time_describe(detail, viewport->shown.from));
	if (2 * (int)strlen(state) <= box.width) {
		right.x = right.end - (int)strlen(state);
		left.end = right.x - 2;
		pen_write(&right, viewport->memory && !viewport->follows ? INK_INVERSE : INK_PLAIN,
			  state);
	}
	pen_write(&left, INK_BOLD, buffer_text(&frame->title));
}

static void draw_keys(const struct frame *frame, struct box box)
{
	const struct top_state *top = frame->top;
	struct pen pen = pen_in(frame->canvas, box, 0);

	pen_write(&pen, INK_FAINT, "q quit  ? help");
	if (*frame->keys)
		pen_append(&pen, INK_FAINT, frame->keys);
	pen_append(&pen, INK_FAINT, "+/- zoom");
	pen_append(&pen, INK_FAINT, top->viewport.memory ? "Space pause" : "Left/Right scroll");
	if (top->client || !top->list.n_rows)
		return;
	pen_append(&pen, INK_FAINT, "Enter client");
	pen_append(&pen, INK_FAINT, "s sort");
	if (top->list.n_rows > (size_t)top->list.n_lines) {
		char text[48];

		snprintf(text, sizeof(text), "c all %zu clients", top->list.n_rows);
		pen_append(&pen, INK_FAINT, text);
	}
}

void top_draw(struct top_state *top, struct canvas *canvas, const char *notice)
{
	const struct box whole = { 0, 0, canvas->width, canvas->height };
	struct frame frame = { .top = top, .canvas = canvas, .keys = "" };
	struct pen pen = pen_in(canvas, last_line(whole), 0);

	if (whole.width < LEAST_WIDTH || whole.height < LEAST_HEIGHT) {
		/* Keys still work, and need a viewport to work on. */
		frame_span(&frame, LEAST_WIDTH);
		pen_write(&pen, INK_PLAIN, "too small");
		return;
	}
	if (top->shows_help) {
		top_draw_help(canvas, (struct box){ 0, 0, whole.width, whole.height - 1 });
		pen_write(&pen, INK_FAINT, "any key goes back");
		return;
	}
	draw_body(&frame, (struct box){ 0, 1, whole.width, whole.height - 2 });
	draw_title(&frame, whole);
	if (notice)
		pen_write(&pen, INK_RED, notice);
	else
		draw_keys(&frame, last_line(whole));
	buffer_free(&frame.title);
}
