/* SPDX-License-Identifier: MIT */
#include "top/gpu-lines.h"

#include <inttypes.h>

#include "format/shorten.h"
#include "util/alloc.h"
#include "util/text.h"

#define GAP 2
#define LEAST_NAME_WIDTH 10 /* keeps the model's number in "RTX 4080 SUPER" */
#define LEAST_BAR_WIDTH 6
#define MOST_BAR_WIDTH 24
#define ENGINE_BAR_WIDTH 8
/* The least width that holds every engine with its bar on one line. */
#define ENGINE_BARS_ROOM 120
/* Kept free from the start, so that the columns stay when a GPU is first throttled. */
#define USUAL_NOTES_WIDTH ((int)sizeof("  throttled: thermal") - 1)

struct gpu_line {
	struct shown_row row;
	struct gpu_text text;
	char number[64];
};

struct line_widths {
	int number;
	int name;
	int bar;
};

static int width_of(const char *text)
{
	return (int)utf8_width(text, strlen(text));
}

static enum ink ink_of(const struct phrase *phrase, enum ink otherwise)
{
	if (!phrase->colour)
		return otherwise;
	if (text_equal(phrase->colour, STYLE_RED))
		return INK_RED;
	return text_equal(phrase->colour, STYLE_YELLOW) ? INK_YELLOW : INK_FAINT;
}

static void write_right(struct pen *pen, int width, enum ink ink, const char *text)
{
	const int end = pen->x + width;

	pen->x = end - width_of(text);
	/* A part of a number would be another number. */
	if (end <= pen->end)
		pen_write(pen, ink, text);
	pen->x = end;
}

static void write_bar(struct pen *pen, int width, const struct value *fill, enum ink ink)
{
	const int64_t share = MIN(MAX(value_number_or(fill, 0), 0), 100 * PERCENT);
	const int64_t n_full = (share * width + 50 * PERCENT) / (100 * PERCENT);
	const bool ascii = pen->canvas->ascii;

	for (int i = 0; i < width && value_ok(fill); i++)
		canvas_put(pen->canvas, pen->x + 1 + i, pen->y,
			   i < n_full ? (ascii ? '#' : 0x25a0) : (ascii ? '.' : 0xb7),
			   i < n_full ? ink : INK_FAINT);
	pen->x += width + (width > 0);
}

/* "NVIDIA GeForce RTX 4090" loses its makers' words before its model's. */
static void shorten_name(struct buffer *name, int width, bool utf8)
{
	while (width_of(name->data) > width) {
		const size_t word = strcspn(name->data, " ");

		if (!name->data[word] || strcspn(name->data, "0123456789") < word ||
		    (word <= strlen("RTX") && !text_after(name->data, "AMD ")) ||
		    !strpbrk(name->data, "0123456789"))
			break;
		memmove(name->data, name->data + word + 1, name->length - word);
		name->length -= word + 1;
	}
	shorten_text(name, (size_t)width, utf8);
}

static void word_line(struct gpu_line *line, const struct top_state *top, size_t place, bool utf8)
{
	const struct chart_gpu *gpu = &top->chart.gpus[place];
	struct gpu_text *text = &line->text;

	gpu_history_row(&top->gpus, &top->chart, place, &top->viewport, &line->row);
	/* That a log names no driver is no fault of the GPU. */
	if (!top->viewport.follows)
		line->row.values[GPU_DRIVER] = value_text("");
	gpu_text_init(text, line->row.values, utf8);
	for (struct phrase *note = text->notes; note < text->notes + text->n_notes; note++)
		if (!top->viewport.follows && text_after(note->text, "throttled"))
			text_copy(note->text, sizeof(note->text), PATHF("was %s", note->text));
	buffer_add_text(&text->name, "");
	snprintf(line->number, sizeof(line->number), "%.24s %" PRId64,
		 top->chart.has_many_hosts ? gpu->host : "GPU", gpu->index);

	const bool is_idle = line->row.values[GPU_UTIL].state == VALUE_IDLE;
	if ((is_idle || (!top->viewport.follows && !text->has_figures)) &&
	    text->n_notes < NOTE_LIMIT) {
		struct phrase *note = &text->notes[text->n_notes++];

		text->has_figures = false;
		note->colour = STYLE_DIM;
		text_copy(note->text, sizeof(note->text),
			  is_idle ? "seems idle and is left to sleep; --wake reads it"
				  : "no readings in view");
	}
	gpu_text_explain_blank(text);
}

static int warnings_width(const struct gpu_text *text, size_t first)
{
	int width = 0;

	for (size_t i = first; i < text->n_notes && text->has_figures; i++)
		if (ink_of(&text->notes[i], INK_PLAIN) != INK_FAINT)
			width += GAP + (int)strcspn(text->notes[i].text, ";");
	return width;
}

/* Warnings get their room first, then the names, and bars what is left. */
static struct line_widths measure(struct top_state *top, const struct gpu_line *lines,
				  struct box box)
{
	struct line_widths widths = { 0 };

	top->notes_width = MAX(top->notes_width, USUAL_NOTES_WIDTH);
	top->figure_widths[FIGURE_LOAD] = (int)strlen("100%");
	for (const struct gpu_line *line = lines; line < lines + box.height; line++) {
		widths.number = MAX(widths.number, width_of(line->number));
		widths.name = MAX(widths.name, width_of(line->text.name.data));
		top->notes_width = MAX(top->notes_width, warnings_width(&line->text, 0));
		for (enum figure i = 0; i < FIGURE_COUNT; i++)
			top->figure_widths[i] =
				MAX(top->figure_widths[i], width_of(line->text.figures[i].text));
	}

	int spare = box.width - widths.number - 1 - top->notes_width + 1;
	for (enum figure i = 0; i < FIGURE_COUNT; i++)
		spare -= GAP + top->figure_widths[i];
	widths.name = MIN(widths.name, MAX(spare, LEAST_NAME_WIDTH));
	widths.bar = MIN((spare - widths.name) / 3, MOST_BAR_WIDTH);
	if (widths.bar < LEAST_BAR_WIDTH)
		widths.bar = 0;
	return widths;
}

static void draw_line(const struct top_state *top, struct pen pen, struct gpu_line *line,
		      struct line_widths widths, bool is_chosen)
{
	struct gpu_text *text = &line->text;
	const int name_x = pen.x + widths.number + 1;

	pen_write(&pen, is_chosen ? INK_INVERSE : INK_BOLD, line->number);
	shorten_name(&text->name, widths.name, !pen.canvas->ascii);
	pen.x = name_x;
	pen_write(&pen, text->has_figures ? INK_PLAIN : INK_FAINT, text->name.data);
	pen.x = name_x + widths.name - text->has_figures;
	for (enum figure i = 0; i < FIGURE_COUNT && text->has_figures; i++) {
		const struct phrase *figure = &text->figures[i];

		write_right(&pen, GAP + top->figure_widths[i], ink_of(figure, INK_BOLD),
			    figure->text);
		if (i == FIGURE_LOAD || i == FIGURE_MEMORY)
			write_bar(&pen, widths.bar, &figure->fill,
				  ink_of(figure, i == FIGURE_LOAD ? INK_GREEN : INK_MAGENTA));
	}
	for (size_t i = 0; i < text->n_notes; i++) {
		const enum ink ink = ink_of(&text->notes[i], INK_PLAIN);
		const char *words = text->notes[i].text;
		const int later = warnings_width(text, i + 1);
		const int room = pen.end - pen.x - GAP;
		AUTO(buffer_free) struct buffer shown = { 0 };
		size_t length = strlen(words);

		/* Advice is given only where it crowds out nothing. */
		if (width_of(words) + (ink == INK_FAINT ? 0 : later) > room)
			length = strcspn(words, ink == INK_FAINT ? ",;" : ";");
		buffer_add(&shown, words, length);
		if (ink == INK_FAINT) {
			pen_append(&pen, ink, shown.data);
		} else if (room > 0) {
			shorten_text(&shown, (size_t)room, !pen.canvas->ascii);
			pen_printf(&pen, ink, "  %s", shown.data);
		}
	}
}

void gpu_lines_draw(struct top_state *top, struct canvas *canvas, struct box box, size_t first)
{
	AUTO(freep) struct gpu_line *lines = xcalloc((size_t)box.height + 1, sizeof(*lines));

	for (int i = 0; i < box.height; i++)
		word_line(&lines[i], top, first + (size_t)i, !canvas->ascii);

	const struct line_widths widths = measure(top, lines, box);
	for (int i = 0; i < box.height; i++) {
		draw_line(top, pen_in(canvas, box, i), &lines[i], widths,
			  top->chart.n_gpus > 1 && !top->shows_all &&
				  top->gpu == first + (size_t)i);
		buffer_free(&lines[i].text.name);
	}
}

/* Labelled values, side by side on as many lines of a box as they need. */
struct flow {
	struct box box;
	struct pen pen;
};

static void flow_break(struct flow *flow)
{
	if (flow->pen.x > flow->box.x)
		flow->pen = pen_in(flow->pen.canvas, flow->box, flow->pen.y + 1 - flow->box.y);
}

/* TEXT takes at least ROOM columns. */
static void flow_add(struct flow *flow, const char *label, const char *text, int room,
		     const struct value *bar)
{
	const int width =
		width_of(label) + 1 + MAX(width_of(text), room) + (bar ? 1 + ENGINE_BAR_WIDTH : 0);

	if (flow->pen.x + width > flow->pen.end)
		flow_break(flow);
	if (flow->pen.y >= flow->box.y + flow->box.height || flow->pen.x + width > flow->pen.end)
		return;
	pen_printf(&flow->pen, INK_CYAN, "%s ", label);
	pen_write(&flow->pen, INK_PLAIN, text);
	if (bar)
		write_bar(&flow->pen, ENGINE_BAR_WIDTH, bar, INK_GREEN);
	flow->pen.x += GAP + MAX(room - width_of(text), 0);
}

/* Appends the value of field ID between BEFORE and AFTER, if ROW has it. */
static void word(struct buffer *out, const struct value *row, size_t id, const char *before,
		 const char *after)
{
	const struct field *field = &gpu_schema()->fields[id];
	const struct unit_info whole = { .scale = unit_info(field->unit, false)->scale };
	char number[NUMBER_SIZE];

	if (!value_ok(&row[id]))
		return;
	if (!field_is_text(field))
		unit_format(number, &whole, row[id].number);
	buffer_printf(out, "%s%s%s", before + (!out->length && *before == ' '),
		      field_is_text(field) ? row[id].text : number, after);
}

int gpu_details_draw(const struct top_state *top, struct canvas *canvas, struct box box, size_t gpu)
{
	static const struct {
		const char *label;
		size_t room; /* for its widest numbers, so that it keeps its place */
		struct {
			size_t id;
			const char *before, *after;
		} parts[2];
	} details[] = {
		{ "driver", 0, { { GPU_DRIVER, "", "" }, { GPU_DRIVER_VERSION, " ", "" } } },
		{ "pci", 0, { { GPU_PCI, "", "" } } },
		{ "link", 0, { { GPU_PCIE_GEN, "gen ", "" }, { GPU_PCIE_WIDTH, " x", "" } } },
		{ "best link",
		  0,
		  { { GPU_PCIE_GEN_MAX, "gen ", "" }, { GPU_PCIE_WIDTH_MAX, " x", "" } } },
		{ "fan",
		  sizeof("100% 1000 rpm") - 1,
		  { { GPU_FAN, "", "%" }, { GPU_FAN_RPM, " ", " rpm" } } },
		{ "clock", sizeof("1000 MHz") - 1, { { GPU_FREQ, "", " MHz" } } },
		{ "memory clock", sizeof("10000 MHz") - 1, { { GPU_FREQ_MEM, "", " MHz" } } },
	};
	struct flow flow = { box, pen_in(canvas, box, 0) };
	AUTO(buffer_free) struct buffer text = { 0 };
	struct shown_row shown;
	struct value *row = shown.values;

	gpu_history_row(&top->gpus, &top->chart, gpu, &top->viewport, &shown);
	if (value_same_number(&row[GPU_PCIE_GEN], &row[GPU_PCIE_GEN_MAX]) &&
	    value_same_number(&row[GPU_PCIE_WIDTH], &row[GPU_PCIE_WIDTH_MAX]))
		row[GPU_PCIE_GEN_MAX] = row[GPU_PCIE_WIDTH_MAX] = (struct value){ 0 };
	if (value_ok(&row[GPU_UTIL_DECODE]) && value_ok(&row[GPU_UTIL_ENCODE]))
		row[GPU_UTIL_VIDEO] = (struct value){ 0 };
	for (size_t i = 0; i < ARRAY_SIZE(details); i++) {
		buffer_truncate(&text, 0);
		for (size_t j = 0; j < ARRAY_SIZE(details[i].parts) && details[i].parts[j].id; j++)
			word(&text, row, details[i].parts[j].id, details[i].parts[j].before,
			     details[i].parts[j].after);
		if (text.length)
			flow_add(&flow, details[i].label, text.data, (int)details[i].room, NULL);
	}
	flow_break(&flow);
	for (size_t id = GPU_UTIL_RENDER; id <= GPU_UTIL_ENHANCE; id++) {
		buffer_truncate(&text, 0);
		word(&text, row, id, "", "%");
		if (text.length)
			flow_add(&flow, gpu_schema()->fields[id].name + strlen("util."),
				 PATHF("%4s", text.data), 0,
				 box.width >= ENGINE_BARS_ROOM ? &row[id] : NULL);
	}
	flow_break(&flow);
	return MIN(flow.pen.y - box.y, box.height);
}

bool gpu_is_folded(const struct top_state *top, size_t gpu)
{
	const struct track *track = &top->chart.gpus[gpu].track;
	const struct panel *load = track_panel(track, GPU_UTIL);

	if (top->viewport.follows && load->latest.state == VALUE_ASLEEP)
		return true;
	/* Some readings, such as memory in use, go on while a GPU is left alone. */
	if (top->viewport.follows && load->latest.state == VALUE_IDLE)
		return range_is_empty(series_range(&load->actual, top->viewport.shown));
	for (size_t i = 0; i < top->chart.n_drawn; i++)
		if (!range_is_empty(series_range(&track->panels[i].actual, top->viewport.shown)))
			return false;
	return true;
}
