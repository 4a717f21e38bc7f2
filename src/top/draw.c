/* SPDX-License-Identifier: MIT */
/* The layout: a line of title and state, a line for each GPU, the charts, the client list and a
 * line of keys. */
#include <inttypes.h>

#include "chart/plot.h"
#include "chart/ruler.h"
#include "format/shorten.h"
#include "top/client-list.h"
#include "top/gpu-lines.h"
#include "top/grid.h"
#include "util/alloc.h"
#include "util/text.h"

#define LEAST_WIDTH 20
#define LEAST_HEIGHT 5
/* From this height, a blank line parts the numbers from the charts. */
#define ROOMY_HEIGHT 36

/* Cuts that many lines off the top of BOX, or all that it has, and returns them. */
static struct box take_lines(struct box *box, int n_lines)
{
	const struct box taken = { box->x, box->y, box->width, MIN(n_lines, box->height) };

	box->y += taken.height;
	box->height -= taken.height;
	return taken;
}

static void draw_client(struct top_state *top, struct canvas *canvas, struct box box,
			const struct tracked_client *client)
{
	const struct value *user = client_value(&top->history, client, CLIENT_USER);
	const struct value *command = client_value(&top->history, client, CLIENT_COMMAND);
	const bool gone = top->viewport.follows && !top_is_current(top, &client->track);
	struct pen pen = pen_in(canvas, take_lines(&box, 1), 0);
	AUTO(buffer_free) struct buffer text = { 0 };

	pen_printf(&pen, INK_BOLD, "pid %s%s on GPU %" PRId64 "  ",
		   client->pid < 0 ? "-" : PATHF("%" PRId64, client->pid), gone ? " (gone)" : "",
		   top->chart.gpus[client->gpu].index);
	if (value_ok(user))
		pen_printf(&pen, INK_CYAN, "%s  ", user->text);
	buffer_add_text(&text, value_ok(command) ? command->text : "");
	shorten_command(&text, (size_t)(pen.end - pen.x), !canvas->ascii);
	pen_write(&pen, INK_PLAIN, text.data);
	grid_draw_client(top, canvas, box, client);
}

static void draw_details(const struct top_state *top, struct canvas *canvas, struct box *box,
			 size_t gpu)
{
	AUTO(buffer_free) struct buffer absences = { 0 };
	struct box half = *box;

	half.height /= 2;
	take_lines(box, gpu_details_draw(top, canvas, half, gpu));
	chart_gpu_absences(&top->chart, &top->chart.gpus[gpu], &absences);
	if (absences.length && box->height && !gpu_is_folded(top, gpu)) {
		struct pen pen = pen_in(canvas, take_lines(box, 1), 0);

		pen_write(&pen, INK_FAINT, absences.data);
	}
}

/* The charts of the chosen GPU, or of those of N_GPUS from FIRST that are not folded. */
static void draw_gpus(struct top_state *top, struct canvas *canvas, struct box box, size_t first,
		      size_t n_gpus)
{
	AUTO(freep) size_t *gpus = xcalloc(n_gpus, sizeof(*gpus));
	int n_drawn = 0;

	for (size_t i = first; i < first + n_gpus; i++)
		if (top->shows_all || top->chart.n_gpus == 1 ? !gpu_is_folded(top, i)
							     : i == top->gpu)
			gpus[n_drawn++] = i;
	if (n_drawn == 1 && top->shows_all && box.height) {
		struct pen pen = pen_in(canvas, box, 0);

		pen_printf(&pen, INK_BOLD, "GPU %" PRId64 " ", top->chart.gpus[gpus[0]].index);

		struct box beside = { pen.x, box.y, pen.end - pen.x, box.height };
		draw_details(top, canvas, &beside, gpus[0]);
		take_lines(&box, MAX(beside.y - box.y, 1));
	} else if (n_drawn == 1) {
		draw_details(top, canvas, &box, gpus[0]);
	}
	take_lines(&box, n_drawn == 1 && canvas->height >= ROOMY_HEIGHT);
	grid_draw_gpus(top, canvas, box, gpus, n_drawn);
}

static int list_height(const struct top_state *top, int height)
{
	if (!top->has_clients || top->list.size == LIST_HIDDEN)
		return 0;
	if (top->list.size == LIST_FULL)
		return height < 2 ? 0 : height;
	return height < 8 ? 0 : 1 + (int)MIN(MAX(top->list.most_rows, 1), (size_t)height / 4);
}

static void draw_body(struct top_state *top, struct canvas *canvas, struct box box)
{
	const struct tracked_client *client = client_history_find(&top->history, top->client);
	const size_t per_page = (size_t)MAX(box.height * 2 / 5, 1);

	top->n_pages = (top->chart.n_gpus + per_page - 1) / per_page;
	top->page = top->shows_all ? MIN(top->page, top->n_pages - 1) : top->gpu / per_page;

	const size_t first = top->page * per_page,
		     n_gpus = MIN(top->chart.n_gpus - first, per_page);
	gpu_lines_draw(top, canvas, take_lines(&box, (int)n_gpus), first);
	take_lines(&box, canvas->height >= ROOMY_HEIGHT);
	top->n_fields = 0;
	if (client) {
		draw_client(top, canvas, box, client);
		return;
	}
	top->client = 0;
	client_list_collect(top);

	const int height = list_height(top, box.height);
	if (height < box.height)
		draw_gpus(top, canvas, take_lines(&box, box.height - height), first, n_gpus);
	if (height)
		client_list_draw(top, canvas, box);
	else
		top->list.n_rows = 0;
}

static void draw_title(const struct top_state *top, struct pen pen)
{
	const struct viewport *viewport = &top->viewport;
	const struct chart *chart = &top->chart;
	char length[RULER_TEXT_SIZE], detail[RULER_TEXT_SIZE], state[3 * RULER_TEXT_SIZE];
	struct pen right = pen;

	duration_describe(length, viewport->shown.to - viewport->shown.from);
	if (viewport->follows)
		snprintf(state, sizeof(state), "last %s, every %s", length,
			 duration_describe(detail, viewport->grain));
	else if (viewport->memory)
		snprintf(state, sizeof(state), "PAUSED, %s in view", length);
	else
		snprintf(state, sizeof(state), "%s from %s", length,
			 time_describe(detail, viewport->shown.from));
	if (2 * (int)strlen(state) <= pen.end) {
		right.x = right.end - (int)strlen(state);
		pen.end = right.x - 2;
		pen_write(&right, viewport->memory && !viewport->follows ? INK_INVERSE : INK_PLAIN,
			  state);
	}
	pen_write(&pen, INK_BOLD,
		  chart->has_many_hosts || !*chart->gpus[0].host ? "gpuq" : chart->gpus[0].host);
	if (top->n_pages > 1)
		pen_append(&pen, INK_PLAIN, PATHF("page %zu of %zu", top->page + 1, top->n_pages));
	if (!viewport->follows)
		pen_append(&pen, INK_FAINT,
			   top->has_clients ? "GPUs' means, clients' peaks" : "GPUs' means");
	if (top->recording)
		pen_printf(&pen, INK_RED, "  recording to %s", top->recording);
}

static void draw_key(struct pen *pen, const char *key, const char *meaning)
{
	if (pen->x + (int)(strlen(key) + 1 + strlen(meaning)) > pen->end)
		return;
	pen_write(pen, INK_CYAN, key);
	pen_printf(pen, INK_FAINT, " %s  ", meaning);
}

static void draw_keys(const struct top_state *top, struct pen pen)
{
	const struct client_list *list = &top->list;

	draw_key(&pen, "q", "quit");
	draw_key(&pen, "?", "help");
	if (top->client)
		draw_key(&pen, "Esc", "back");
	else if (list->n_rows > (size_t)list->n_lines && list->size == LIST_SMALL)
		draw_key(&pen, "c", PATHF("all %zu clients", list->n_rows));
	if (top->n_pages > 1 && top->shows_all)
		draw_key(&pen, "[ ]", "page");
	if (top->chart.n_gpus > 1)
		draw_key(&pen, "Tab", "GPU");
	if (top->n_fields)
		draw_key(&pen, "f", "field");
	draw_key(&pen, "+ -", "zoom");
	if (top->viewport.memory)
		draw_key(&pen, "Space", "pause");
	else
		draw_key(&pen, "Left Right", "scroll");
	if (top->client || !list->n_rows)
		return;
	draw_key(&pen, "Enter", "client");
	draw_key(&pen, "s", "sort");
	if (list->overflows)
		draw_key(&pen, "< >", "command");
}

void top_draw(struct top_state *top, struct canvas *canvas, const char *notice)
{
	struct box box = { 0, 0, canvas->width, canvas->height - 1 };
	struct pen last = pen_in(canvas, box, box.height);

	/* Keys need a viewport to work on, even if no chart is drawn. */
	viewport_frame(&top->viewport, top->chart.span, plot_dots(box.width));
	if (canvas->width < LEAST_WIDTH || canvas->height < LEAST_HEIGHT) {
		pen_write(&last, INK_PLAIN, "too small");
	} else if (!top->chart.n_gpus) {
		pen_write(&last, notice ? INK_RED : INK_FAINT,
			  notice ?: "waiting for the GPUs; q quits");
	} else if (top->shows_help) {
		top_draw_help(canvas, box);
		pen_write(&last, INK_FAINT, "any key goes back");
	} else {
		const struct box title = take_lines(&box, 1);

		draw_body(top, canvas, box);
		draw_title(top, pen_in(canvas, title, 0));
		if (notice)
			pen_write(&last, INK_RED, notice);
		else
			draw_keys(top, last);
	}
}
