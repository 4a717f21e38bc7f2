/* SPDX-License-Identifier: MIT */
#include "chart/svg.h"

#include "chart/ruler.h"
#include "util/alloc.h"
#include "util/text.h"

/* In pixels. A column of samples is one wide. */
enum {
	MARGIN = 16,
	PLOT_LEFT = 72,
	PLOT_WIDTH = 800,
	PLOT_HEIGHT = 80,
	PICTURE_WIDTH = PLOT_LEFT + PLOT_WIDTH + 32,
	LINE_HEIGHT = 18,
	CAPTION_HEIGHT = 28,
	LETTER_WIDTH = 7, /* generous, since the font is the viewer's choice */
	SWATCH_WIDTH = 16,
};

/* Of the inks that panel_ink() gives. */
static const char *const colours[INK_COUNT] = {
	[INK_GREEN] = "#1a7f37",   [INK_YELLOW] = "#c2570a", [INK_BLUE] = "#0b5cd5",
	[INK_MAGENTA] = "#8250df", [INK_CYAN] = "#0e7c8b",
};

#define FAINT_TEXT "fill=\"#59636e\""
#define GRID_STYLE "fill=\"none\" stroke=\"#e1e5ea\""
#define FRAME_STYLE "fill=\"none\" stroke=\"#9aa4af\""
#define REQUESTED_STYLE "fill=\"#57606a\" fill-opacity=\".25\" stroke=\"#57606a\""
#define LIMIT_STYLE "fill=\"none\" stroke=\"#e5777f\" stroke-dasharray=\"5 4\""
#define MEAN_STYLE "fill=\"none\" stroke=\"#1f2328\" stroke-dasharray=\"1 3\""
#define PHASE_STYLE "fill=\"#eaeef2\" stroke=\"#9aa4af\""
#define THROTTLED_STYLE "fill=\"#cf222e\" fill-opacity=\".16\""
#define GAP_STYLE "fill=\"#59636e\" fill-opacity=\".12\""

struct page {
	struct buffer body;
	int y; /* of the first free pixel */
};

/* One panel while it is drawn. Its coordinates start at the plot's top left corner. */
struct figure {
	struct buffer *out;
	const struct panel *panel;
	struct time_range span;
	struct scale scale;
	int legend_x; /* the legend grows leftwards from here */
	struct range columns[PLOT_WIDTH];
};

static void add_escaped(struct buffer *out, const char *text)
{
	for (; *text; text++) {
		if (strchr("<>&", *text))
			buffer_printf(out, "&#%d;", *text);
		else
			buffer_add_char(out, *text);
	}
}

static void add_text(struct buffer *out, int x, int y, const char *style, const char *text)
{
	buffer_printf(out, "<text x=\"%d\" y=\"%d\" %s>", x, y, style);
	add_escaped(out, text);
	buffer_add_text(out, "</text>\n");
}

static void add_legend(struct figure *figure, const char *style, int thickness, const char *text)
{
	figure->legend_x -= (int)strlen(text) * LETTER_WIDTH;
	add_text(figure->out, figure->legend_x, -7, FAINT_TEXT, text);
	figure->legend_x -= SWATCH_WIDTH + 5;
	buffer_printf(figure->out, "<path d=\"M%d %dh%d", figure->legend_x, -11 - thickness / 2,
		      SWATCH_WIDTH);
	if (thickness)
		buffer_printf(figure->out, "v%dh%dz", thickness, -SWATCH_WIDTH);
	buffer_printf(figure->out, "\" %s/>\n", style);
	figure->legend_x -= 12;
}

static int level(const struct figure *figure, int64_t value)
{
	return scale_level(figure->scale, value, PLOT_HEIGHT);
}

/* The end of the run of columns from FROM that all have samples, or all have none. */
static int run_end(const struct figure *figure, int from)
{
	const bool empty = range_is_empty(figure->columns[from]);
	int end = from + 1;

	while (end < PLOT_WIDTH && range_is_empty(figure->columns[end]) == empty)
		end++;
	return end;
}

/* The outline of a run: along its maxima to the right, and back along its minima. */
static void add_outline(const struct figure *figure, int from, int end)
{
	int x = from, y = level(figure, figure->columns[from].high);

	buffer_printf(figure->out, "M%d %d", x, y);
	for (int step = 1; step < 2 * (end - from); step++) {
		const bool back = step >= end - from;
		const int column = back ? 2 * end - from - 1 - step : from + step;
		const struct range range = figure->columns[column];
		const int next_x = column + back,
			  next_y = level(figure, back ? range.low : range.high);

		if (next_y == y && next_x != end)
			continue;
		buffer_printf(figure->out, "h%dv%d", next_x - x, next_y - y);
		x = next_x;
		y = next_y;
	}
	buffer_printf(figure->out, "H%dz", from);
}

static void draw_series(struct figure *figure, const struct series *series, const char *class,
			const char *style)
{
	series_columns(series, figure->span, figure->columns, PLOT_WIDTH);
	buffer_printf(figure->out, "<path class=\"%s\" d=\"", class);
	for (int from = 0, end; from < PLOT_WIDTH; from = end) {
		end = run_end(figure, from);
		if (!range_is_empty(figure->columns[from]))
			add_outline(figure, from, end);
	}
	buffer_printf(figure->out, "\" %s/>\n", style);
}

/* Shades the columns where SERIES is empty, or those where it is not. Returns whether any are. */
static bool shade(struct figure *figure, const struct series *series, bool empty, const char *class,
		  const char *style)
{
	bool any = false;

	series_columns(series, figure->span, figure->columns, PLOT_WIDTH);
	for (int from = 0, end; from < PLOT_WIDTH; from = end) {
		end = run_end(figure, from);
		if (range_is_empty(figure->columns[from]) != empty)
			continue;
		if (!any)
			buffer_printf(figure->out, "<path class=\"%s\" d=\"", class);
		buffer_printf(figure->out, "M%d 0H%dV%dH%dz", from, end, PLOT_HEIGHT, from);
		any = true;
	}
	if (any)
		buffer_printf(figure->out, "\" %s/>\n", style);
	return any;
}

static void draw_axes(const struct figure *figure)
{
	const struct scale scale = figure->scale;
	struct ruler ruler = ruler_start(figure->span, PLOT_WIDTH, LETTER_WIDTH);
	struct ruler_mark mark;
	char text[NUMBER_SIZE];

	buffer_add_text(figure->out, "<path d=\"");
	for (int i = 1; i <= scale.n_steps; i++)
		buffer_printf(figure->out, "M0 %dH%d",
			      level(figure, scale_tick(scale, i, scale.n_steps)), PLOT_WIDTH);
	while (ruler_next(&ruler, &mark))
		buffer_printf(figure->out, "M%d 0V%d", mark.x, PLOT_HEIGHT);
	buffer_add_text(figure->out, "\" " GRID_STYLE "/>\n");
	buffer_printf(figure->out, "<path d=\"M0 0V%dH%d\" " FRAME_STYLE "/>\n", PLOT_HEIGHT,
		      PLOT_WIDTH);
	for (int i = 0; i <= scale.n_steps; i++) {
		const int64_t value = scale_tick(scale, i, scale.n_steps);

		add_text(figure->out, -6, level(figure, value) + 4,
			 "text-anchor=\"end\" " FAINT_TEXT,
			 scale_label(text, figure->panel->field->unit, value));
	}
}

static void draw_mean(struct figure *figure)
{
	char text[PANEL_TEXT_SIZE];
	const char *words = panel_mean(text, figure->panel, figure->span);
	int64_t mean;

	if (!*words || !series_mean(&figure->panel->actual, figure->span, &mean))
		return;
	buffer_printf(figure->out, "<path class=\"mean\" d=\"M0 %dH%d\" " MEAN_STYLE "/>\n",
		      level(figure, mean), PLOT_WIDTH);
	add_legend(figure, MEAN_STYLE, 0, words);
}

static void draw_limit(struct figure *figure)
{
	const struct panel *panel = figure->panel;
	char quantity[PANEL_TEXT_SIZE], text[2 * PANEL_TEXT_SIZE];

	if (panel->ceilings.high <= MAX(figure->scale.low, 0))
		return;
	buffer_printf(figure->out, "<path class=\"limit\" d=\"M0 %dH%d\" " LIMIT_STYLE "/>\n",
		      level(figure, panel->ceilings.high), PLOT_WIDTH);
	snprintf(text, sizeof(text), "%s %s", panel_ceiling_name(panel),
		 panel_quantity(quantity, panel, panel->ceilings));
	add_legend(figure, LIMIT_STYLE, 0, text);
}

static void draw_caption(const struct figure *figure)
{
	const struct panel *panel = figure->panel;
	char text[PANEL_TEXT_SIZE];

	buffer_printf(figure->out, "<text y=\"-7\"><tspan font-weight=\"bold\" fill=\"%s\">%s",
		      colours[panel_ink(panel)], panel->field->name);
	if (*panel_unit(panel) && panel->field->unit != UNIT_BYTES)
		buffer_printf(figure->out, " [%s]", panel_unit(panel));
	buffer_printf(figure->out, "</tspan><tspan dx=\"10\" " FAINT_TEXT ">%s</tspan></text>\n",
		      panel_summary(text, panel, figure->span));
}

static void draw_panel(struct page *page, const struct panel *panel, struct time_range span,
		       const struct phase_band *bands)
{
	const char *colour = colours[panel_ink(panel)];
	struct figure figure = {
		.out = &page->body,
		.panel = panel,
		.span = span,
		.scale = panel_scale(panel, span),
		.legend_x = PLOT_WIDTH,
	};
	char style[96];

	page->y += CAPTION_HEIGHT;
	/* Half a pixel off, so that lines are sharp. */
	buffer_printf(figure.out, "<g class=\"%s\" transform=\"translate(%d.5 %d.5)\">\n",
		      panel->field->name, PLOT_LEFT, page->y);
	draw_caption(&figure);
	draw_axes(&figure);
	if (shade(&figure, &panel->actual, true, "gap", GAP_STYLE))
		add_legend(&figure, GAP_STYLE, 10, "no data");
	draw_limit(&figure);
	if (shade(&figure, &panel->throttled, false, "throttled", THROTTLED_STYLE))
		add_legend(&figure, THROTTLED_STYLE, 10, "throttled");
	if (!series_is_empty(&panel->requested)) {
		draw_series(&figure, &panel->requested, "requested", REQUESTED_STYLE);
		add_legend(&figure, REQUESTED_STYLE, 4, "requested");
	}
	snprintf(style, sizeof(style), "fill=\"%s\" fill-opacity=\".45\" stroke=\"%s\"", colour,
		 colour);
	draw_series(&figure, &panel->actual, "actual", style);
	draw_mean(&figure);
	for (; bands->name; bands++)
		buffer_printf(figure.out, "<path d=\"M%d 0V%d\" " FRAME_STYLE "/>\n", bands->from,
			      PLOT_HEIGHT);
	buffer_add_text(figure.out, "</g>\n");
	page->y += PLOT_HEIGHT;
}

/* Each band is a picture of its own, which cuts off a name that is too long. */
static void draw_phases(struct page *page, const struct phase_band *bands)
{
	page->y += MARGIN / 2;
	for (; bands->name; bands++) {
		buffer_printf(
			&page->body,
			"<svg class=\"phase\" x=\"%d\" y=\"%d\" width=\"%d\" height=\"%d\"><rect width=\"100%%\" height=\"100%%\" " PHASE_STYLE
			"/>",
			PLOT_LEFT + bands->from, page->y, bands->to - bands->from, LINE_HEIGHT);
		add_text(&page->body, 4, LINE_HEIGHT - 5, "", bands->name);
		buffer_add_text(&page->body, "</svg>\n");
	}
	page->y += LINE_HEIGHT;
}

static void draw_ruler(struct page *page, struct time_range span)
{
	struct ruler ruler = ruler_start(span, PLOT_WIDTH, LETTER_WIDTH);
	struct ruler_mark mark;

	page->y += LINE_HEIGHT;
	while (ruler_next(&ruler, &mark)) {
		const int x = PLOT_LEFT + mark.x;

		if (x + (int)strlen(mark.label) * LETTER_WIDTH / 2 < PICTURE_WIDTH)
			add_text(&page->body, x, page->y, "text-anchor=\"middle\" " FAINT_TEXT,
				 mark.label);
	}
}

static void draw_line(struct page *page, const char *style, const char *text)
{
	page->y += LINE_HEIGHT;
	add_text(&page->body, PLOT_LEFT, page->y, style, text);
}

static void draw_gpu(struct page *page, const struct chart *chart, const struct chart_gpu *gpu)
{
	AUTO(buffer_free) struct buffer title = { 0 };
	AUTO(buffer_free) struct buffer absences = { 0 };
	const struct time_range span = chart_span_of(chart, gpu);
	AUTO(freep)
	struct phase_band *bands = phase_bands(&gpu->phases, &chart->phase_names, span, PLOT_WIDTH);
	AUTO(freep) char *footer = xstrdup(buffer_text(&gpu->footer));
	char period[RULER_TEXT_SIZE];
	bool any = false;

	chart_gpu_title(gpu, true, &title);
	draw_line(page, "font-size=\"15\" font-weight=\"bold\" xml:space=\"preserve\"", title.data);
	draw_line(page, FAINT_TEXT, time_range_describe(period, span));
	if (bands->name)
		draw_phases(page, bands);
	for (size_t i = 0; i < gpu->track.n_panels; i++) {
		if (!chart_shows(chart, gpu, &gpu->track.panels[i]))
			continue;
		draw_panel(page, &gpu->track.panels[i], span, bands);
		any = true;
	}
	if (any)
		draw_ruler(page, span);
	chart_gpu_absences(chart, gpu, &absences);
	if (absences.length)
		draw_line(page, FAINT_TEXT, absences.data);
	for (char *rest = footer, *line; *(line = strsep(&rest, "\n"));)
		draw_line(page, "font-family=\"monospace\" xml:space=\"preserve\"", line);
	page->y += MARGIN;
}

void svg_draw(const struct chart *chart, struct buffer *out)
{
	struct page page = { .y = MARGIN / 2 };

	for (size_t i = 0; i < chart->n_gpus; i++)
		draw_gpu(&page, chart, &chart->gpus[i]);
	buffer_printf(
		out,
		"<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" height=\"%d\" viewBox=\"0 0 %d %d\" font-family=\"sans-serif\" font-size=\"12\" fill=\"#1f2328\" stroke-linejoin=\"round\">\n",
		PICTURE_WIDTH, page.y, PICTURE_WIDTH, page.y);
	buffer_add_text(out, "<title>gpuq report</title>\n");
	buffer_add_text(out, "<rect width=\"100%\" height=\"100%\" fill=\"#fff\"/>\n");
	buffer_add_text(out, buffer_text(&page.body));
	buffer_add_text(out, "</svg>\n");
	buffer_free(&page.body);
}
