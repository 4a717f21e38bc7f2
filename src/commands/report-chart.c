/* SPDX-License-Identifier: MIT */
#include "commands/report-chart.h"

#include "chart/plot.h"
#include "chart/ruler.h"
#include "chart/svg.h"
#include "commands/report-energy.h"
#include "format/columns.h"
#include "sink/sink.h"
#include "sink/target.h"
#include "stats/summary.h"
#include "util/alloc.h"
#include "util/message.h"
#include "util/parse.h"
#include "util/text.h"

/* A full series uses at least half of its buckets, which is more than a picture has columns. */
#define BUCKETS 4096
#define PLOT_LINES 5
#define DEFAULT_WIDTH 80
#define LEAST_WIDTH 20
#define MOST_WIDTH 1000

struct chart_report {
	struct chart chart;
	struct chart_energy energy;
	struct sink *text; /* NULL without --chart */
	struct sink *picture;
	struct terminal terminal;
};

static bool groups_by_segment(const char *group_by)
{
	AUTO(freep) char *copy = xstrdup(group_by ?: "");

	for (char *rest = copy, *name; (name = strsep(&rest, ","));)
		if (field_name_matches("segment", text_trim(name)))
			return true;
	return false;
}

/* Charts take the place of the summary's rows, so an option for the rows would do nothing. */
static void refuse_row_options(const struct options *options)
{
	const struct {
		bool given;
		const char *name;
	} unused[] = {
		{ options->format, "--format" },   { options->where, "--where" },
		{ options->sort, "--sort" },	   { options->limit >= 0, "--limit" },
		{ options->append, "--append" },   { options->write, "--write" },
		{ options->clients, "--clients" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(unused); i++)
		if (unused[i].given)
			die(STATUS_USAGE, "%s is for the summary, which is not printed with %s",
			    unused[i].name, options->chart ? "--chart" : "--svg -");
}

static struct sink *open_sink(const char *path)
{
	struct sink *sink = sink_open(&(struct sink_spec){ .fd = STDOUT_FILENO, .write = path });

	if (!sink)
		die_quietly(STATUS_IO);
	return sink;
}

static bool is_stdout(const char *path)
{
	return path &&
	       (target_descriptor(path) == STDOUT_FILENO || target_is_open_as(path, STDOUT_FILENO));
}

bool chart_report_takes_stdout(const struct options *options)
{
	return options->chart || is_stdout(options->svg);
}

/* Beside a picture, -o is the summary's unless it names readings alone, which no summary has. */
bool chart_report_takes_fields(const struct options *options)
{
	AUTO(freep) char *list = xstrdup(options->fields ?: "");
	AUTO(columns_free) struct columns columns = { 0 };

	if (chart_report_takes_stdout(options))
		return true;
	if (!options->svg || !options->fields || columns_try(&columns, gpu_schema(), list))
		return false;
	FIELD_SET_FOREACH(id, &columns.named)
		if (!chart_can_draw(&gpu_schema()->fields[id]))
			return false;
	FIELD_SET_FOREACH(id, &columns.named)
		if (schema_find(summary_schema(), gpu_schema()->fields[id].name) < 0)
			return true;
	return false;
}

struct chart_report *chart_report_open(const struct options *options)
{
	const struct retention retention = { .width = MILLISECOND, .capacity = BUCKETS };
	const bool svg_to_stdout = is_stdout(options->svg);
	struct chart_report *report;
	struct chart chart;

	if (options->chart && svg_to_stdout)
		die(STATUS_USAGE, "--chart and --svg - would both write to stdout");
	if (chart_report_takes_stdout(options))
		refuse_row_options(options);
	chart_init(&chart, chart_report_takes_fields(options) ? options->fields : NULL, &retention);
	chart.gpu_ids.by_segment = groups_by_segment(options->group_by);

	report = xcalloc(1, sizeof(*report));
	report->chart = chart;
	report->terminal = terminal_probe(STDOUT_FILENO);
	if (options->svg)
		report->picture = open_sink(svg_to_stdout ? NULL : options->svg);
	if (options->chart)
		report->text = open_sink(NULL);
	return report;
}

void chart_report_add(struct chart_report *report, const struct sample *sample,
		      const struct segment *segment)
{
	if (chart_add(&report->chart, sample, segment))
		chart_energy_add(&report->energy, &report->chart, sample, segment);
}

/* A pipe has no width of its own, but a pager behind it has that of the terminal. */
static int text_width(const struct terminal *terminal)
{
	const char *columns = getenv("COLUMNS");
	int64_t width = (int64_t)terminal->width;

	if (!width && (!columns || parse_int(columns, &width) < 0))
		width = DEFAULT_WIDTH;
	return (int)MIN(MAX(width, LEAST_WIDTH), MOST_WIDTH);
}

/* Prints a block at a time, each on a canvas of its own. */
struct printout {
	struct canvas canvas;
	int width;
	bool colour;
	struct buffer *out;
};

static struct box start_block(struct printout *printout, int height)
{
	canvas_reset(&printout->canvas, printout->width, height);
	return (struct box){ 0, 0, printout->width, height };
}

static void print_line(struct printout *printout, enum ink ink, const char *text)
{
	struct pen pen = pen_in(&printout->canvas, start_block(printout, 1), 0);

	pen_write(&pen, ink, text);
	canvas_print(&printout->canvas, printout->colour, printout->out);
}

static void print_panel(struct printout *printout, const struct panel *panel,
			struct time_range span)
{
	const bool has_marks = !series_is_empty(&panel->throttled);
	const struct box box = start_block(printout, 1 + PLOT_LINES + has_marks);
	struct pen pen = pen_in(&printout->canvas, box, 0);

	plot_caption(&pen, panel, span, false);
	plot_panel(&printout->canvas, (struct box){ 0, 1, box.width, PLOT_LINES }, panel, span);
	plot_throttling(&printout->canvas, (struct box){ 0, 1 + PLOT_LINES, box.width, 1 }, panel,
			span);
	canvas_print(&printout->canvas, printout->colour, printout->out);
}

static void print_gpu(struct printout *printout, const struct chart *chart,
		      const struct chart_gpu *gpu)
{
	AUTO(buffer_free) struct buffer title = { 0 };
	AUTO(buffer_free) struct buffer absences = { 0 };
	const struct time_range span = chart_span_of(chart, gpu);
	AUTO(freep) char *footer = xstrdup(buffer_text(&gpu->footer));
	char period[RULER_TEXT_SIZE];
	bool any = false;

	chart_gpu_title(gpu, true, &title);
	print_line(printout, INK_BOLD, title.data);
	print_line(printout, INK_FAINT, time_range_describe(period, span));
	chart_gpu_absences(chart, gpu, &absences);
	if (absences.length)
		buffer_printf(printout->out, "%s\n", absences.data);
	for (size_t i = 0; i < gpu->track.n_panels; i++) {
		if (!chart_shows(chart, gpu, &gpu->track.panels[i]))
			continue;
		print_panel(printout, &gpu->track.panels[i], span);
		any = true;
	}
	if (any && !series_is_empty(&gpu->phases)) {
		plot_phases(&printout->canvas, start_block(printout, 1), &gpu->phases,
			    &chart->phase_names, span);
		canvas_print(&printout->canvas, printout->colour, printout->out);
	}
	if (any) {
		plot_ruler(&printout->canvas, start_block(printout, 1), span);
		canvas_print(&printout->canvas, printout->colour, printout->out);
	}
	for (char *rest = footer, *line; *(line = strsep(&rest, "\n"));)
		print_line(printout, INK_PLAIN, line);
}

static void draw_text(const struct chart_report *report, struct buffer *out)
{
	struct printout printout = {
		.canvas.ascii = !report->terminal.utf8,
		.width = text_width(&report->terminal),
		.colour = report->terminal.colour,
		.out = out,
	};

	for (size_t i = 0; i < report->chart.n_gpus; i++) {
		if (i)
			buffer_add_char(out, '\n');
		print_gpu(&printout, &report->chart, &report->chart.gpus[i]);
	}
	canvas_free(&printout.canvas);
}

static void draw_picture(const struct chart_report *report, struct buffer *out)
{
	svg_draw(&report->chart, out);
}

static enum status deliver(const struct chart_report *report, struct sink *sink,
			   void (*draw)(const struct chart_report *report, struct buffer *out))
{
	AUTO(buffer_free) struct buffer drawing = { 0 };
	enum status status = STATUS_NO_GPU;

	if (!sink)
		return STATUS_OK;
	if (report->chart.n_gpus) {
		draw(report, &drawing);
		status = sink_write(sink, &(struct buffer){ 0 }, &drawing) == SINK_FAILED
				 ? STATUS_IO
				 : STATUS_OK;
	} else {
		message_once("no samples to draw");
	}
	sink_close(sink);
	return status;
}

enum status chart_report_close(struct chart_report *report)
{
	chart_energy_finish(&report->energy, &report->chart);

	const enum status picture = deliver(report, report->picture, draw_picture);
	const enum status text = deliver(report, report->text, draw_text);

	chart_free(&report->chart);
	free(report);
	return status_worst(picture, text);
}
