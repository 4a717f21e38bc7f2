/* SPDX-License-Identifier: MIT */
#include "top/client-list.h"
#include "top/state.h"

void top_draw_help(struct canvas *canvas, struct box box)
{
	static const struct {
		const char *keys;
		const char *meaning;
	} help[] = {
		{ "Space", "pause or resume; sampling goes on" },
		{ "+ -", "zoom in or out" },
		{ "0", "show the whole history" },
		{ "Left Right", "scroll through time (also h, l)" },
		{ "Home End", "go to the oldest or the newest sample" },
		{ "Tab Shift-Tab", "show the next or the previous GPU" },
		{ "a", "show all GPUs, or one" },
		{ "f", "draw the next field, where not all fit" },
		{ "[ ]", "turn the page, where not all GPUs fit" },
		{ "Up Down", "select a client (also k, j, Page Up, Page Down)" },
		{ "Enter", "show that client's own charts" },
		{ "Esc", "go back" },
		{ "s S", "sort clients by the next or the previous column" },
		{ "r", "reverse their order" },
		{ "< >", "scroll their commands sideways" },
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
static void shift_gpu(struct top_state *top, int direction)
{
	const size_t n_gpus = top->chart.n_gpus;
	const size_t place = cycle(top->shows_all ? n_gpus : top->gpu, n_gpus + 1, direction);

	top->client = 0;
	top->shows_all = place == n_gpus && n_gpus > 1;
	top->gpu = place < n_gpus ? place : 0;
}

static void press_for_time(struct viewport *viewport, int key)
{
	switch (key) {
	case ' ':
		viewport_toggle_pause(viewport);
		break;
	case '+':
	case '=':
		viewport_zoom_in(viewport);
		break;
	case '-':
		viewport_zoom_out(viewport);
		break;
	case '0':
		viewport->length = VIEWPORT_WHOLE;
		break;
	case PRESS_LEFT:
	case 'h':
		viewport_scroll(viewport, -1);
		break;
	case PRESS_RIGHT:
	case 'l':
		viewport_scroll(viewport, 1);
		break;
	case PRESS_HOME:
		viewport_to_start(viewport);
		break;
	case PRESS_END:
		viewport_to_end(viewport);
		break;
	}
}

static void press_for_list(struct client_list *list, int key)
{
	switch (key) {
	case PRESS_UP:
	case 'k':
		client_list_move(list, -1);
		break;
	case PRESS_DOWN:
	case 'j':
		client_list_move(list, 1);
		break;
	case PRESS_PAGE_UP:
		client_list_move(list, -list->n_lines);
		break;
	case PRESS_PAGE_DOWN:
		client_list_move(list, list->n_lines);
		break;
	case 's':
	case 'S':
		client_list_shift_sort(list, key == 's' ? 1 : -1);
		break;
	case '<':
	case ',':
		client_list_scroll(list, -1);
		break;
	case '>':
	case '.':
		client_list_scroll(list, 1);
		break;
	case 'r':
		list->descending = !list->descending;
		break;
	case 'c':
		list->size = (list->size + 1) % LIST_SIZE_COUNT;
		break;
	}
}

static void press_for_subject(struct top_state *top, int key)
{
	switch (key) {
	case '\t':
	case PRESS_BACK_TAB:
		shift_gpu(top, key == '\t' ? 1 : -1);
		break;
	case 'a':
		top->client = 0;
		top->shows_all = !top->shows_all && top->chart.n_gpus > 1;
		break;
	case 'f':
		top->field = cycle(top->field, top->n_fields, 1);
		break;
	case '[':
	case ']':
		top->page = cycle(top->page, top->n_pages, key == ']' ? 1 : -1);
		break;
	case '\n':
		top->client = top->client ? 0 : client_list_selected(&top->list);
		break;
	case PRESS_ESCAPE:
		top->client = 0;
		break;
	case '?':
		top->shows_help = true;
		break;
	}
}

bool top_press(struct top_state *top, int key)
{
	if (key == 'q')
		return false;
	if (!top->chart.n_gpus)
		return true;
	if (top->shows_help) {
		top->shows_help = key == PRESS_OTHER;
		return true;
	}
	press_for_time(&top->viewport, key);
	if (!top->client)
		press_for_list(&top->list, key);
	press_for_subject(top, key);
	return true;
}
