/* SPDX-License-Identifier: MIT */
/*
 * All that top knows and shows, in gpuq-top's main process. commands/top-run.c adds each sample to
 * the chart, gpu-history.c and client-history.c. draw.c then lays a canvas out, for the time range
 * from viewport.c: gpu-lines.c, grid.c and client-list.c. screen.c, the only file that knows of
 * ncurses, shows the canvas. Each key goes from screen.c to keys.c, which changes the state.
 */
#pragma once

#include "chart/canvas.h"
#include "overview/gpu-text.h"
#include "top/client-history.h"
#include "top/gpu-history.h"
#include "top/viewport.h"

enum list_size { LIST_SMALL, LIST_FULL, LIST_HIDDEN, LIST_SIZE_COUNT };

struct client_list {
	struct columns columns;
	enum list_size size;
	size_t sort; /* a column */
	bool descending;
	uint64_t selected; /* a client's serial; 0 until a key chooses one */
	size_t first_shown;
	int scroll; /* cells of each command that are left of the screen */
	int *widths; /* of each column's widest value so far */
	size_t most_rows; /* so far */

	/* The list as it was last drawn. */
	struct list_row *rows;
	size_t n_rows;
	size_t capacity;
	struct value *values;
	size_t value_capacity;
	int n_lines;
	bool overflows; /* a command was longer than its column */
};

struct top_state {
	struct chart chart;
	struct gpu_history gpus;
	struct client_history history;
	bool has_clients;
	struct viewport viewport;
	struct client_list list;

	bool shows_all;
	size_t gpu; /* the GPU that is shown unless SHOWS_ALL */
	size_t field; /* the first to draw, where not all fit */
	size_t n_fields; /* 0 if all fit */
	size_t page; /* where not all GPUs fit */
	size_t n_pages;
	uint64_t client; /* the serial of the client whose own charts are shown, or 0 */
	bool shows_help;
	const char *recording; /* the printable name of the file that is being written, or NULL */

	/* The widest so far in the GPUs' lines, whose columns would otherwise jump about. */
	int figure_widths[FIGURE_COUNT];
	int notes_width;
};

/* Whether TRACK's latest readings are of this very moment, and not old ones. */
static inline bool top_is_current(const struct top_state *top, const struct track *track)
{
	return top->viewport.follows && track->latest.time == top->chart.arrival.time;
}

/* Draws on a blank canvas. NOTICE, if not NULL, takes the place of the line of keys. */
void top_draw(struct top_state *top, struct canvas *canvas, const char *notice);

/* Keys that are no character. */
enum key {
	PRESS_NONE = -1,
	PRESS_ESCAPE = 27,
	PRESS_UP = 256,
	PRESS_DOWN,
	PRESS_LEFT,
	PRESS_RIGHT,
	PRESS_PAGE_UP,
	PRESS_PAGE_DOWN,
	PRESS_HOME,
	PRESS_END,
	PRESS_BACK_TAB,
	PRESS_OTHER, /* or a resize; asks only for a new drawing */
};

/* Returns false if the key quits. */
bool top_press(struct top_state *top, int key);
/* The list of keys. */
void top_draw_help(struct canvas *canvas, struct box box);
