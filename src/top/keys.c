/* SPDX-License-Identifier: MIT */
#include "top/client-list.h"
#include "top/state.h"

void view_draw_help(struct canvas *canvas, struct box box)
{
	static const struct {
		char keys[16];
		char meaning[64];
	} help[] = {
		{ "Space", "pause or resume; sampling goes on" },
		{ "+ -", "zoom in or out" },
		{ "0", "show the whole history" },
		{ "Left Right", "scroll through time (also h, l)" },
		{ "Home End", "go to the oldest or the newest sample" },
		{ "Tab Shift-Tab", "show the next or the previous GPU" },
		{ "a", "show all GPUs, or one" },
		{ "f", "draw the next field, where only one fits for each GPU" },
		{ "[ ]", "turn the page, where not all GPUs fit" },
		{ "Up Down", "select a client (also k, j, Page Up, Page Down)" },
		{ "Enter", "show that client's own charts" },
		{ "Esc", "go back" },
		{ "s S", "sort clients by the next or the previous column" },
		{ "r", "reverse their order" },
		{ "c", "make the client list full-screen, hidden or small" },
		{ "?", "show this help" },
		{ "q", "quit" },
	};

	for (int i = 0; i < MIN((int)ARRAY_SIZE(help), box.height); i++) {
		struct pen pen = pen_in(canvas, box, i);

		pen_printf(&pen, INK_BOLD, "%15s", help[i].keys);
		pen_printf(&pen, INK_PLAIN, "  %s", help[i].meaning);
	}
}

static size_t cycle(size_t place, size_t count, int direction)
{
	return count ? (place + (direction > 0 ? 1 : count - 1)) % count : 0;
}

/* The view of all GPUs comes between the last and the first. */
static void shift_gpu(struct view *view, int direction)
{
	const size_t n_gpus = view->chart.n_gpus;
	const size_t place = cycle(view->shows_all ? n_gpus : view->gpu, n_gpus + 1, direction);

	view->client = 0;
	view->shows_all = place == n_gpus && n_gpus > 1;
	view->gpu = place < n_gpus ? place : 0;
}

static bool any_gpu_shows(const struct chart *chart, size_t panel)
{
	for (size_t i = 0; i < chart->n_gpus; i++)
		if (chart_shows(chart, &chart->gpus[i], &chart->gpus[i].track.panels[panel]))
			return true;
	return false;
}

static void shift_field(struct view *view)
{
	for (size_t i = 0; i < view->chart.n_ids; i++) {
		view->field = cycle(view->field, view->chart.n_ids, 1);
		if (any_gpu_shows(&view->chart, view->field))
			return;
	}
}

static void press_for_time(struct timeline *timeline, int key)
{
	switch (key) {
	case ' ':
		timeline_toggle_pause(timeline);
		break;
	case '+':
	case '=':
		timeline_zoom_in(timeline);
		break;
	case '-':
		timeline_zoom_out(timeline);
		break;
	case '0':
		timeline->step = TIMELINE_WHOLE;
		break;
	case PRESS_LEFT:
	case 'h':
		timeline_scroll(timeline, -1);
		break;
	case PRESS_RIGHT:
	case 'l':
		timeline_scroll(timeline, 1);
		break;
	case PRESS_HOME:
		timeline_to_start(timeline);
		break;
	case PRESS_END:
		timeline_to_end(timeline);
		break;
	}
}

static void press_for_list(struct client_list *list, int key)
{
	switch (key) {
	case PRESS_UP:
	case 'k':
		list_move(list, -1);
		break;
	case PRESS_DOWN:
	case 'j':
		list_move(list, 1);
		break;
	case PRESS_PAGE_UP:
		list_move(list, -list->n_lines);
		break;
	case PRESS_PAGE_DOWN:
		list_move(list, list->n_lines);
		break;
	case 's':
	case 'S':
		list_shift_sort(list, key == 's' ? 1 : -1);
		break;
	case 'r':
		list->descending = !list->descending;
		break;
	case 'c':
		list->size = (list->size + 1) % LIST_SIZE_COUNT;
		break;
	}
}

static void press_for_subject(struct view *view, int key)
{
	switch (key) {
	case '\t':
	case PRESS_BACK_TAB:
		shift_gpu(view, key == '\t' ? 1 : -1);
		break;
	case 'a':
		view->client = 0;
		view->shows_all = !view->shows_all && view->chart.n_gpus > 1;
		break;
	case 'f':
		shift_field(view);
		break;
	case '[':
	case ']':
		view->page = cycle(view->page, view->n_pages, key == ']' ? 1 : -1);
		break;
	case '\n':
		view->client = view->client ? 0 : list_selected(&view->list);
		break;
	case PRESS_ESCAPE:
		view->client = 0;
		break;
	case '?':
		view->shows_help = true;
		break;
	}
}

bool view_press(struct view *view, int key)
{
	if (key == 'q')
		return false;
	if (view->shows_help) {
		view->shows_help = key == PRESS_OTHER;
		return true;
	}
	press_for_time(&view->timeline, key);
	if (!view->client)
		press_for_list(&view->list, key);
	press_for_subject(view, key);
	return true;
}
