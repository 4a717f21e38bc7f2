/* SPDX-License-Identifier: MIT */
#include "top/client-list.h"

#include <ctype.h>

#include "chart/ruler.h"
#include "format/human.h"
#include "format/shorten.h"
#include "util/alloc.h"
#include "util/message.h"
#include "util/text.h"

#define DEFAULT_COLUMNS \
	"index,pid,user,kind,util,util.render,util.compute,util.video,mem.used,sysmem.used,cpu,command"
#define GAP 2
#define MOST_TEXT_WIDTH 40
/* Columns that the user has not named give way to this much of the command. */
#define COMMAND_ROOM 24
#define SCROLL_STEP 8

/* In the order in which default columns give way. */
static const struct {
	size_t id;
	const char *heading;
} known[] = {
	{ CLIENT_UTIL_VIDEO, "VIDEO" },	  { CLIENT_UTIL_COMPUTE, "COMPUTE" },
	{ CLIENT_UTIL_RENDER, "RENDER" }, { CLIENT_KIND, "KIND" },
	{ CLIENT_SYSMEM_USED, "SYSMEM" }, { CLIENT_CPU, "CPU" },
	{ CLIENT_USER, "USER" },	  { GPU_INDEX, "GPU" },
	{ CLIENT_UTIL, "LOAD" },	  { CLIENT_MEM_USED, "MEMORY" },
};
#define N_DISPENSABLE 7

struct list_row {
	const struct client_list *list;
	uint64_t serial;
	struct value *values; /* for each column */
	struct value keys[4]; /* the sort column, memory of both kinds, and the pid */
};

static const struct field *field_of(const struct client_list *list, size_t column)
{
	return &client_schema()->fields[list->columns.ids[column]];
}

static size_t column_of(const struct client_list *list, size_t id)
{
	size_t column = 0;

	while (column < list->columns.count && list->columns.ids[column] != id)
		column++;
	return column;
}

static void sort_by(struct client_list *list, size_t column)
{
	list->sort = column;
	list->descending = field_of(list, column)->role == ROLE_GAUGE;
}

void client_list_init(struct client_list *list, const char *columns, const char *sort)
{
	AUTO(columns_free)
	struct columns chosen = columns_parse(client_schema(), columns, DEFAULT_COLUMNS);

	if (sort && strchr(sort, ','))
		die(STATUS_USAGE, "top sorts by one field, not by '%s'", sort);

	const size_t key =
		sort ? schema_require(client_schema(), sort + (*sort == '-')) : CLIENT_UTIL;
	if (sort) {
		columns_add(&chosen, key);
		field_set_add(&chosen.named, key);
	}
	/* The command takes the rest of the line, so it comes last. */
	*list = (struct client_list){ .columns.named = chosen.named };
	for (size_t i = 0; i < chosen.count; i++)
		if (chosen.ids[i] != CLIENT_COMMAND)
			columns_add(&list->columns, chosen.ids[i]);
	if (field_set_has(&chosen.fields, CLIENT_COMMAND))
		columns_add(&list->columns, CLIENT_COMMAND);
	list->widths = xcalloc(list->columns.count, sizeof(*list->widths));
	sort_by(list, column_of(list, key) % list->columns.count);
	if (sort)
		list->descending = *sort == '-';
}

void client_list_free(struct client_list *list)
{
	columns_free(&list->columns);
	free(list->widths);
	free(list->rows);
	free(list->values);
}

/* Only columns that have had a value are worth a key press. */
void client_list_shift_sort(struct client_list *list, int direction)
{
	const size_t count = list->columns.count;

	for (size_t i = 0; i < count; i++) {
		sort_by(list, (list->sort + (direction > 0 ? 1 : count - 1)) % count);
		if (list->widths[list->sort])
			return;
	}
}

void client_list_scroll(struct client_list *list, int direction)
{
	list->scroll = MAX(list->scroll + direction * SCROLL_STEP, 0);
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

static struct value value_of(const struct top_state *top, const struct tracked_client *client,
			     size_t id)
{
	const struct panel *panel = top->viewport.follows ? NULL : track_panel(&client->track, id);

	if (!panel)
		return *client_value(&top->history, client, id);

	const struct range range = series_range(&panel->actual, top->viewport.shown);

	return range_is_empty(range) ? value_missing(VALUE_UNSUPPORTED) : value_number(range.high);
}

static bool is_listed(const struct top_state *top, const struct tracked_client *client)
{
	const struct time_range shown = top->viewport.shown, span = client->matched;

	if (!top->shows_all && client->gpu != top->gpu)
		return false;
	if (top->viewport.follows)
		return span.to == top->chart.arrival.time + 1;
	return span.from < shown.to && span.to > shown.from;
}

/* Missing values come last, whichever way the rest runs. */
static int compare_values(const struct value *a, const struct value *b, bool is_text,
			  bool descending)
{
	if (!value_ok(a) || !value_ok(b))
		return value_ok(b) - value_ok(a);

	const int order = is_text ? strcmp(a->text, b->text)
				  : (a->number > b->number) - (a->number < b->number);
	return descending ? -order : order;
}

static int compare_rows(const void *left, const void *right)
{
	const struct list_row *a = left, *b = right;
	const struct client_list *list = a->list;
	int order = compare_values(a->keys, b->keys, field_is_text(field_of(list, list->sort)),
				   list->descending);

	for (size_t i = 1; i < ARRAY_SIZE(a->keys) && !order; i++)
		order = compare_values(&a->keys[i], &b->keys[i], false,
				       i + 1 < ARRAY_SIZE(a->keys));
	return order ?: (a->serial > b->serial) - (a->serial < b->serial);
}

void client_list_collect(struct top_state *top)
{
	struct client_list *list = &top->list;
	const size_t n_columns = list->columns.count, most = top->history.n_clients + 1;

	list->rows = xreserve(list->rows, &list->capacity, most, sizeof(*list->rows));
	list->values = xreserve(list->values, &list->value_capacity, most * n_columns,
				sizeof(*list->values));
	list->n_rows = 0;
	for (size_t i = 0; i < top->history.n_clients; i++) {
		const struct tracked_client *client = &top->history.clients[i];
		struct value *values = list->values + list->n_rows * n_columns;

		if (!is_listed(top, client))
			continue;
		for (size_t column = 0; column < n_columns; column++)
			values[column] = value_of(top, client, list->columns.ids[column]);
		list->rows[list->n_rows++] =
			(struct list_row){ list,
					   client->serial,
					   values,
					   { values[list->sort],
					     value_of(top, client, CLIENT_MEM_USED),
					     value_of(top, client, CLIENT_SYSMEM_USED),
					     value_of(top, client, CLIENT_PID) } };
	}
	qsort(list->rows, list->n_rows, sizeof(*list->rows), compare_rows);
	list->most_rows = MAX(list->most_rows, list->n_rows);
}

static void word_value(struct buffer *out, const struct field *field, const struct value *value)
{
	struct unit_info unit = *unit_of_field(field, false);
	char number[NUMBER_SIZE];

	buffer_truncate(out, 0);
	if (!value_ok(value) || field_is_text(field)) {
		buffer_add_text(out, value_ok(value) ? value->text : "-");
	} else if (field->type == TYPE_TIME) {
		buffer_add_text(out, time_describe((char[RULER_TEXT_SIZE]){ 0 }, value->number));
	} else if (field->unit == UNIT_BYTES) {
		human_add(out, UNIT_BYTES, value->number);
	} else {
		/* One busy core of many is under a percent of them all. */
		if (field->unit == UNIT_PERCENT)
			unit = (struct unit_info){ "%", PERCENT,
						   .decimals = !!(field->flags & PER_PROCESS) };
		unit_format(number, &unit, value->number);
		buffer_printf(out, "%s%s%s", number, *unit.symbol && *unit.symbol != '%' ? " " : "",
			      unit.symbol);
	}
}

static void word_heading(struct buffer *out, const struct client_list *list, size_t column,
			 bool ascii)
{
	static const char *const marks[2][2] = { { " \u25b4", " \u25be" }, { " ^", " v" } };
	const char *name = field_of(list, column)->name;

	for (size_t i = 0; i < ARRAY_SIZE(known); i++)
		if (known[i].id == list->columns.ids[column])
			name = known[i].heading;
	buffer_truncate(out, 0);
	for (; *name; name++)
		buffer_add_char(out, (char)toupper((unsigned char)*name));
	if (column == list->sort)
		buffer_add_text(out, marks[ascii][list->descending]);
}

static int width_of(const struct buffer *text)
{
	return (int)utf8_width(text->data, text->length);
}

/* A column only grows, so that the list stands still. One that never had a value is left out. */
static void choose_widths(struct client_list *list, size_t end, struct box box, int *widths)
{
	AUTO(buffer_free) struct buffer text = { 0 };
	const struct field_set *named = &list->columns.named;
	int total = 0;

	for (size_t column = 0; column < list->columns.count; column++) {
		const size_t id = list->columns.ids[column];

		for (size_t i = list->first_shown; i < end; i++) {
			if (!value_ok(&list->rows[i].values[column]))
				continue;
			word_value(&text, field_of(list, column), &list->rows[i].values[column]);
			list->widths[column] =
				MAX(list->widths[column], MIN(width_of(&text), MOST_TEXT_WIDTH));
		}
		word_heading(&text, list, column, true);
		if (id == CLIENT_COMMAND)
			widths[column] = COMMAND_ROOM;
		else if (list->widths[column] || column == list->sort || id == CLIENT_PID ||
			 field_set_has(named, id))
			widths[column] = MAX(list->widths[column], width_of(&text));
		total += widths[column] ? widths[column] + GAP : 0;
	}
	for (size_t i = 0; i < N_DISPENSABLE && total - GAP > box.width; i++) {
		const size_t column = column_of(list, known[i].id);

		if (column == list->columns.count || column == list->sort || !widths[column] ||
		    field_set_has(named, known[i].id))
			continue;
		total -= widths[column] + GAP;
		widths[column] = 0;
	}
	if (list->columns.ids[list->columns.count - 1] == CLIENT_COMMAND)
		widths[list->columns.count - 1] = MAX(box.width - total + GAP + COMMAND_ROOM, 1);
}

/* Text is shortened to its column, and a number is shown whole or not at all. */
static void write_cell(struct pen *pen, enum ink ink, const struct field *field,
		       struct buffer *text, int width)
{
	const int end = pen->x + width;

	if (field_is_text(field))
		shorten_text(text, (size_t)MAX(MIN(end, pen->end) - pen->x, 0),
			     !pen->canvas->ascii);
	else
		pen_pad(pen, ink, end - width_of(text));
	if (field_is_text(field) || end <= pen->end)
		pen_write(pen, ink, text->data);
	pen_pad(pen, ink, end + GAP);
}

/* Unscrolled, a command loses its directories; scrolled, it is shown as it is. */
static void fit_command(struct buffer *command, int scroll, int width, bool utf8)
{
	const size_t skipped = utf8_prefix(command->data, &(size_t){ (size_t)scroll });

	if (!scroll)
		shorten_command(command, (size_t)width, utf8);
	memmove(command->data, command->data + skipped, command->length - skipped);
	buffer_truncate(command, command->length - skipped);
}

/* ROW is NULL for the headings. */
static void draw_row(const struct client_list *list, const struct list_row *row, const int *widths,
		     struct pen pen, enum ink ink)
{
	AUTO(buffer_free) struct buffer text = { 0 };

	for (size_t i = 0; i < list->columns.count; i++) {
		const bool is_command = list->columns.ids[i] == CLIENT_COMMAND;

		if (!widths[i])
			continue;
		if (row)
			word_value(&text, field_of(list, i), &row->values[i]);
		else
			word_heading(&text, list, i, pen.canvas->ascii);
		if (row && is_command)
			fit_command(&text, list->scroll, widths[i], !pen.canvas->ascii);
		write_cell(&pen, ink, field_of(list, i), &text, widths[i]);
	}
	pen_pad(&pen, ink, pen.end);
}

/* No further than the end of the longest command on the screen. */
static void limit_scroll(struct client_list *list, size_t end, const int *widths)
{
	const size_t column = column_of(list, CLIENT_COMMAND);
	int most = 0;

	for (size_t i = list->first_shown; i < end && column < list->columns.count; i++) {
		const struct value *command = &list->rows[i].values[column];

		if (value_ok(command))
			most = MAX(most, (int)utf8_width(command->text, strlen(command->text)) -
						 widths[column]);
	}
	list->overflows = most > 0;
	list->scroll = MIN(list->scroll, most);
}

void client_list_draw(struct top_state *top, struct canvas *canvas, struct box box)
{
	struct client_list *list = &top->list;
	const size_t n_lines = (size_t)MAX(box.height - 1, 1), selected = selected_row(list);
	AUTO(freep) int *widths = xcalloc(list->columns.count, sizeof(*widths));
	struct pen pen = pen_in(canvas, box, 1);

	list->n_lines = (int)n_lines;
	list->first_shown = MIN(list->first_shown, list->n_rows - MIN(list->n_rows, n_lines));
	list->first_shown = MIN(list->first_shown, selected);
	if (selected >= list->first_shown + n_lines)
		list->first_shown = selected + 1 - n_lines;

	const size_t end = MIN(list->n_rows, list->first_shown + n_lines);
	choose_widths(list, end, box, widths);
	limit_scroll(list, end, widths);
	draw_row(list, NULL, widths, pen_in(canvas, box, 0), INK_HEADING);
	for (size_t i = list->first_shown; i < end; i++, pen.y++)
		draw_row(list, &list->rows[i], widths, pen,
			 i == selected ? INK_INVERSE : INK_PLAIN);
	if (!list->n_rows)
		pen_append(&pen, INK_FAINT,
			   top->history.where ? "no client meets --where" : "no clients");
}
