/* SPDX-License-Identifier: MIT */
#include "top/client-list.h"

#include "util/alloc.h"
#include "util/message.h"
#include "util/text.h"

enum column_id {
	BY_INDEX,
	BY_PID,
	BY_USER,
	BY_KIND,
	BY_UTIL,
	BY_MEM,
	BY_SYSMEM,
	BY_COMMAND,
	N_COLUMNS
};

static const struct column_spec {
	size_t id;
	int width; /* 0 for the rest of the line */
	const char *heading;
} columns[N_COLUMNS] = {
	[BY_INDEX] = { GPU_INDEX, 4, "GPU" },
	[BY_PID] = { CLIENT_PID, 7, "PID" },
	[BY_USER] = { CLIENT_USER, 8, "USER" },
	[BY_KIND] = { CLIENT_KIND, 5, "KIND" },
	[BY_UTIL] = { CLIENT_UTIL, 8, "UTIL[%]" },
	[BY_MEM] = { CLIENT_MEM_USED, 9, "MEM[MiB]" },
	[BY_SYSMEM] = { CLIENT_SYSMEM_USED, 9, "SYS[MiB]" },
	[BY_COMMAND] = { CLIENT_COMMAND, 0, "COMMAND" },
};

struct list_row {
	uint64_t serial;
	struct value values[N_COLUMNS];
};

static const struct field *field_of(size_t column)
{
	return &client_schema()->fields[columns[column].id];
}

static void sort_by(struct client_list *list, size_t column)
{
	list->sort = column;
	list->descending = field_of(column)->role == ROLE_GAUGE;
}

void client_list_init(struct client_list *list, const char *sort)
{
	*list = (struct client_list){ 0 };
	sort_by(list, BY_UTIL);
	if (!sort)
		return;
	list->descending = *sort == '-';
	for (list->sort = 0; list->sort < N_COLUMNS; list->sort++)
		if (field_name_matches(field_of(list->sort)->name, sort + list->descending))
			return;
	die(STATUS_USAGE,
	    "top cannot sort by '%s'; it takes one of index, pid, user, kind, util, mem.used, sysmem.used and command",
	    sort);
}

void client_list_free(struct client_list *list)
{
	free(list->rows);
}

void client_list_shift_sort(struct client_list *list, int direction)
{
	sort_by(list, (size_t)((int)list->sort + N_COLUMNS + direction) % N_COLUMNS);
}

static size_t selected_row(const struct client_list *list)
{
	for (size_t i = 0; i < list->n_rows; i++)
		if (list->rows[i].serial == list->selected)
			return i;
	return 0;
}

uint64_t client_list_selected(const struct client_list *list)
{
	return list->n_rows ? list->rows[selected_row(list)].serial : 0;
}

void client_list_move(struct client_list *list, int rows)
{
	const int64_t row = (int64_t)selected_row(list) + rows;

	if (list->n_rows)
		list->selected = list->rows[MIN((size_t)MAX(row, 0), list->n_rows - 1)].serial;
}

static struct value text_value(const char *text)
{
	return *text ? value_text(text) : value_missing(VALUE_UNSUPPORTED);
}

static struct value reading(const struct top_state *top, const struct tracked_client *client,
			    size_t column)
{
	const struct panel *panel = track_panel(&client->track, columns[column].id);

	if (top->viewport.follows)
		return panel->latest;

	const struct range range = series_range(&panel->actual, top->viewport.shown);

	return range_is_empty(range) ? value_missing(VALUE_UNSUPPORTED) : value_number(range.high);
}

static bool is_listed(const struct top_state *top, const struct tracked_client *client)
{
	const struct time_range shown = top->viewport.shown, span = client->track.span;

	if (!top->shows_all && client->gpu != top->gpu)
		return false;
	if (top->viewport.follows)
		return top_is_current(top, &client->track);
	return span.from < shown.to && span.to > shown.from;
}

/* Missing values come last, whichever way the rest runs. */
static int compare_column(const struct list_row *a, const struct list_row *b, size_t column,
			  bool descending)
{
	const struct value *x = &a->values[column], *y = &b->values[column];
	int order;

	if (!value_ok(x) || !value_ok(y))
		return value_ok(y) - value_ok(x);
	if (field_is_text(field_of(column)))
		order = strcmp(x->text, y->text);
	else
		order = (x->number > y->number) - (x->number < y->number);
	return descending ? -order : order;
}

static int compare_rows(const void *left, const void *right, void *context)
{
	const struct client_list *list = context;
	const struct list_row *a = left, *b = right;

	return compare_column(a, b, list->sort, list->descending) ?: compare_column(a, b, BY_MEM, true) ?:
	       compare_column(a, b, BY_SYSMEM, true) ?: compare_column(a, b, BY_PID, false) ?:
	       (a->serial > b->serial) - (a->serial < b->serial);
}

static void collect_rows(struct top_state *top)
{
	struct client_list *list = &top->list;

	list->n_rows = 0;
	for (size_t i = 0; i < top->history.n_clients; i++) {
		const struct tracked_client *client = &top->history.clients[i];

		if (!is_listed(top, client))
			continue;
		list->rows = xreserve(list->rows, &list->capacity, list->n_rows + 1,
				      sizeof(*list->rows));
		list->rows[list->n_rows++] = (struct list_row){
			client->serial,
			{
				[BY_INDEX] = value_number(top->chart.gpus[client->gpu].index),
				[BY_PID] = client->pid < 0 ? text_value("")
							   : value_number(client->pid),
				[BY_USER] = text_value(client->user),
				[BY_KIND] = text_value(client->kind),
				[BY_UTIL] = reading(top, client, BY_UTIL),
				[BY_MEM] = reading(top, client, BY_MEM),
				[BY_SYSMEM] = reading(top, client, BY_SYSMEM),
				[BY_COMMAND] = text_value(client->command),
			}
		};
	}
	if (list->n_rows)
		qsort_r(list->rows, list->n_rows, sizeof(*list->rows), compare_rows, list);
}

/* Text is cut to its column, but a number never is. */
static void write_cell(struct pen *pen, enum ink ink, size_t column, const char *text)
{
	const int end = columns[column].width ? pen->x + columns[column].width : pen->end;
	struct pen cell = *pen;

	if (field_is_text(field_of(column)))
		cell.end = MIN(end, pen->end);
	else
		pen_pad(&cell, ink, end - (int)strlen(text));
	pen_write(&cell, ink, text);
	pen->x = cell.x;
	pen_pad(pen, ink, MAX(end, pen->x) + 1);
}

static void draw_heading(const struct top_state *top, struct pen pen)
{
	const struct client_list *list = &top->list;
	char text[64];

	for (size_t i = 0; i < N_COLUMNS; i++) {
		const char *arrow = i != list->sort ? "" : list->descending ? "v" : "^";

		snprintf(text, sizeof(text), "%s%s%s", arrow, columns[i].heading,
			 i == BY_COMMAND && !top->viewport.follows ? " (peaks in view)" : "");
		write_cell(&pen, INK_BOLD, i, text);
	}
}

static void draw_row(const struct list_row *row, struct pen pen, enum ink ink)
{
	for (size_t i = 0; i < N_COLUMNS; i++) {
		const struct value *value = &row->values[i];
		char number[NUMBER_SIZE] = "-";
		const char *text = number;

		if (value_ok(value) && field_is_text(field_of(i)))
			text = value->text;
		else if (value_ok(value))
			unit_format(number, unit_info(field_of(i)->unit, false), value->number);
		write_cell(&pen, ink, i, text);
	}
}

void client_list_draw(struct top_state *top, struct canvas *canvas, struct box box)
{
	struct client_list *list = &top->list;
	const size_t n_lines = (size_t)MAX(box.height - 1, 1);

	collect_rows(top);
	list->n_lines = (int)n_lines;

	const size_t selected = selected_row(list);

	list->first_shown = MIN(list->first_shown, list->n_rows - MIN(list->n_rows, n_lines));
	list->first_shown = MIN(list->first_shown, selected);
	if (selected >= list->first_shown + n_lines)
		list->first_shown = selected + 1 - n_lines;

	draw_heading(top, pen_in(canvas, box, 0));
	for (size_t i = list->first_shown; i < MIN(list->n_rows, list->first_shown + n_lines); i++)
		draw_row(&list->rows[i], pen_in(canvas, box, 1 + (int)(i - list->first_shown)),
			 i == selected ? INK_INVERSE : INK_PLAIN);
	if (!list->n_rows) {
		struct pen pen = pen_in(canvas, box, 1);

		pen_append(&pen, INK_FAINT, "no clients");
	}
}
