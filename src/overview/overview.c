/* SPDX-License-Identifier: MIT */
#include "overview/overview.h"

#include <inttypes.h>

#include "format/shorten.h"
#include "format/table-layout.h"
#include "overview/gpu-text.h"
#include "overview/process-lines.h"
#include "util/alloc.h"
#include "util/text.h"

#define BAR_WIDTH 12
/* Bars are drawn only where they leave this much for notes. */
#define NOTES_ROOM 20

static const char *const headings[FIGURE_COUNT] = { "LOAD", "MEMORY", "POWER", "TEMP" };

struct overview {
	const struct sample *sample;
	const struct terminal *terminal;
	struct gpu_text *gpus;
	size_t n_gpus;
	struct processes processes;

	size_t names_end;
	size_t ends[FIGURE_COUNT]; /* of each figure, which stands at the right of its column */
	bool has_bars;
};

void overview_needs(struct field_set *fields)
{
	field_set_add(fields, GPU_DRIVER_VERSION);
	field_set_add(fields, GPU_CUDA_VERSION);
	gpu_text_needs(fields);
	processes_need(fields);
}

static bool takes_bar(const struct overview *overview, enum figure figure)
{
	return overview->has_bars && (figure == FIGURE_LOAD || figure == FIGURE_MEMORY);
}

/* Places the figures after the names, and returns where they end. */
static size_t place_figures(struct overview *overview)
{
	/* A load is seldom as wide as its heading, so one blank is gap enough after the names. */
	size_t end = overview->names_end + 1 - OVERVIEW_GAP;

	for (enum figure figure = 0; figure < FIGURE_COUNT; figure++) {
		size_t width = strlen(headings[figure]);

		for (size_t i = 0; i < overview->n_gpus; i++)
			width = MAX(width, utf8_count(overview->gpus[i].figures[figure].text));
		overview->ends[figure] = end + OVERVIEW_GAP + width;
		end = overview->ends[figure] + (takes_bar(overview, figure) ? 1 + BAR_WIDTH : 0);
	}
	return end;
}

static void place_columns(struct overview *overview)
{
	const size_t width = overview->terminal->width;

	for (size_t i = 0; i < overview->n_gpus; i++)
		overview->names_end =
			MAX(overview->names_end,
			    OVERVIEW_INDENT + styled(overview->gpus[i].name.data, NULL).width);
	overview->names_end = MAX(overview->names_end, strlen("GPU NAME"));

	overview->has_bars = overview->terminal->utf8;
	if (place_figures(overview) + NOTES_ROOM <= width)
		return;
	overview->has_bars = false;

	/* A name is never cut: one that is longer than its column gets a line to itself. */
	const size_t excess = MAX(place_figures(overview), width) - width;
	overview->names_end -= MIN(excess, overview->names_end - OVERVIEW_GAP);
	place_figures(overview);
}

/* Drivers that ship with the kernel all have its version, which is given once. */
static void add_once(struct buffer *title, const char *name, const struct value *version)
{
	if (text_has_word(buffer_text(title), ", ", name))
		return;
	buffer_printf(title, "%s%s", title->length ? ", " : "", name);
	if (value_ok(version) && !text_has_word(title->data, ", ", version->text))
		buffer_printf(title, " %s", version->text);
}

/* The machine's name, and the drivers with their versions as far as they fit. */
static void print_title(const struct overview *overview, struct line *line)
{
	const struct terminal *terminal = overview->terminal;
	AUTO(buffer_free) struct buffer drivers = { 0 };
	AUTO(buffer_free) struct buffer cell = { 0 };

	for (size_t i = 0; i < overview->n_gpus; i++) {
		const struct value *row = overview->gpus[i].row;

		if (value_ok(&row[GPU_DRIVER]))
			add_once(&drivers, row[GPU_DRIVER].text, &row[GPU_DRIVER_VERSION]);
		if (value_ok(&row[GPU_CUDA_VERSION]))
			add_once(&drivers, "CUDA", &row[GPU_CUDA_VERSION]);
	}
	if (overview->sample->gpus.stamp.host) {
		cell_set_text(&cell, overview->sample->gpus.stamp.host, terminal->utf8, false);
		line_put(line, 0, styled(cell.data, STYLE_BOLD));
	}

	const size_t at = line->used ? line->used + OVERVIEW_GAP : 0;
	if (drivers.length && at + strlen("...") < terminal->width) {
		cell_set_text(&cell, drivers.data, terminal->utf8, false);
		shorten_text(&cell, terminal->width - at, terminal->utf8);
		line_put(line, at, styled(cell.data, STYLE_DIM));
	}
	if (line->used)
		line_end(line);
}

static void print_headings(const struct overview *overview, struct line *line)
{
	line_put(line, 0,
		 styled(overview->names_end < strlen("GPU NAME") ? "GPU" : "GPU NAME", STYLE_DIM));
	for (enum figure figure = 0; figure < FIGURE_COUNT; figure++)
		line_put_right(line, overview->ends[figure], styled(headings[figure], STYLE_DIM));
	line_end(line);
}

static void put_bar(struct line *line, const struct phrase *figure)
{
	const int64_t fill = MIN(figure->fill.number, 100 * PERCENT);
	const size_t n_full = (fill * BAR_WIDTH + 50 * PERCENT) / (100 * PERCENT);
	AUTO(buffer_free) struct buffer bar = { 0 };

	for (size_t i = 0; i < BAR_WIDTH; i++)
		buffer_add_text(&bar, i < n_full ? "\u25a0" : "\u00b7");
	line_put(line, 0, styled(bar.data, figure->colour ?: STYLE_GREEN));
}

/* On the GPU's line if they all fit there, and else under it. Leaves the last line open. */
static void put_notes(const struct gpu_text *gpu, size_t at, struct line *line)
{
	const size_t width = line->terminal->width;
	size_t end = at = MAX(at, line->used);

	for (size_t i = 0; i < gpu->n_notes; i++)
		end += OVERVIEW_GAP + strlen(gpu->notes[i].text);
	for (size_t i = 0; i < gpu->n_notes; i++, at = line->used) {
		const struct styled_text note = styled(gpu->notes[i].text, gpu->notes[i].colour);

		if ((i ? at + OVERVIEW_GAP + note.width : end) > width)
			line_end(line);
		line_put(line, line->used ? at + OVERVIEW_GAP : OVERVIEW_INDENT, note);
	}
	if (end <= width)
		line_end(line);
}

static void print_gpu(const struct overview *overview, const struct gpu_text *gpu, size_t quota,
		      struct line *line)
{
	const int64_t index = gpu->row[GPU_INDEX].number;
	const bool asleep = value_text_is(&gpu->row[GPU_STATE], "asleep");

	line_put_right(line, OVERVIEW_INDENT - 1, styled(PATHF("%" PRId64, index), STYLE_BOLD));
	line_put(line, OVERVIEW_INDENT, styled(gpu->name.data, asleep ? STYLE_DIM : STYLE_BOLD));
	if (gpu->has_figures && line->used > overview->names_end)
		line_end(line);
	for (enum figure id = 0; id < FIGURE_COUNT && gpu->has_figures; id++) {
		const struct phrase *figure = &gpu->figures[id];

		line_put_right(line, overview->ends[id], styled(figure->text, figure->colour));
		if (takes_bar(overview, id) && value_ok(&figure->fill))
			put_bar(line, figure);
	}
	put_notes(gpu, overview->names_end, line);
	if (!asleep)
		processes_print(&overview->processes, index, quota, line);
	if (line->used)
		line_end(line);
}

static void print_all(const struct overview *overview, size_t quota, struct buffer *out)
{
	struct line line = { .terminal = overview->terminal, .out = out };

	print_title(overview, &line);
	print_headings(overview, &line);
	for (size_t i = 0; i < overview->n_gpus; i++)
		print_gpu(overview, &overview->gpus[i], quota, &line);
}

void overview_print(struct buffer *out, const struct sample *sample,
		    const struct terminal *terminal, size_t n_lines, bool is_early)
{
	const size_t start = out->length;
	struct overview overview = {
		.sample = sample,
		.terminal = terminal,
		.gpus = xcalloc(sample->gpus.n_rows + 1, sizeof(*overview.gpus)),
		.n_gpus = sample->gpus.n_rows,
		.processes = processes_new(&sample->clients, terminal->utf8),
	};

	for (size_t i = 0; i < overview.n_gpus; i++) {
		gpu_text_init(&overview.gpus[i], table_row(&sample->gpus, i), terminal->utf8);
		if (!is_early)
			gpu_text_explain_blank(&overview.gpus[i]);
	}
	place_columns(&overview);

	for (size_t quota = MIN(n_lines, overview.processes.count);; quota--) {
		print_all(&overview, quota, out);
		if (!quota || text_count_lines(out->data + start) <= n_lines)
			break;
		buffer_truncate(out, start);
	}

	for (size_t i = 0; i < overview.n_gpus; i++)
		buffer_free(&overview.gpus[i].name);
	free(overview.gpus);
	processes_free(&overview.processes);
}
