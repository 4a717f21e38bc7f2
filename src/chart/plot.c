/* SPDX-License-Identifier: MIT */
#include "chart/plot.h"

#include "chart/ruler.h"
#include "util/alloc.h"
#include "util/text.h"

#define DOTS_PER_LINE 4
#define BRAILLE_BLANK 0x2800

struct symbols {
	uint32_t axis;
	uint32_t tick;
	uint32_t mark;
	uint32_t throttled;
	uint32_t phase;
	uint32_t phase_goes_on;
	const char *requested_legend;
	const char *throttled_legend;
};

static const struct symbols *symbols_of(const struct canvas *canvas)
{
	static const struct symbols plain = {
		'|', '+', '|', '^', '|', '-', ".. requested", "^ marks throttling"
	};
	static const struct symbols fine = {
		0x2502,
		0x2524,
		0x2514,
		0x25b4,
		0x251c,
		0x2500,
		"\u2802\u2802 requested",
		"\u25b4 marks throttling",
	};

	return canvas->ascii ? &plain : &fine;
}

/* The dots of one column, counted from the top; none if TOP is below BOTTOM. */
struct stroke {
	int top;
	int bottom;
};

#define NO_STROKE ((struct stroke){ 0, -1 })

static struct range *read_columns(const struct series *series, struct time_range span,
				  int n_columns)
{
	struct range *columns = xcalloc((size_t)n_columns, sizeof(*columns));

	series_columns(series, span, columns, (size_t)n_columns);
	return columns;
}

/*
 * Each stroke runs from its column's minimum to its maximum, and on to meet the one before, so
 * that they make a line. DOTTED leaves out every other dot where nothing changes.
 */
static struct stroke *make_strokes(const struct series *series, struct time_range span,
				   struct scale scale, struct box box, bool dotted)
{
	const int n_columns = plot_dots(box.width), steps = box.height * DOTS_PER_LINE - 1;
	AUTO(freep) struct range *columns = read_columns(series, span, n_columns);
	struct stroke *strokes = xcalloc((size_t)n_columns, sizeof(*strokes));
	struct stroke before = NO_STROKE;

	for (int i = 0; i < n_columns; i++) {
		struct stroke own = NO_STROKE;

		if (!range_is_empty(columns[i]))
			own = (struct stroke){ scale_level(scale, columns[i].high, steps),
					       scale_level(scale, columns[i].low, steps) };
		strokes[i] = own;
		if (own.bottom >= 0 && before.bottom >= 0)
			strokes[i] = (struct stroke){ MIN(own.top, before.bottom + 1),
						      MAX(own.bottom, before.top - 1) };
		if (dotted && i % 2 && own.top == before.top && own.bottom == before.bottom)
			strokes[i] = NO_STROKE;
		before = own;
	}
	return strokes;
}

/* The dots of STROKE on LINE; bit 0 is the highest. */
static unsigned int dots_on_line(struct stroke stroke, int line)
{
	const int top = MAX(stroke.top - line * DOTS_PER_LINE, 0);
	const int bottom = MIN(stroke.bottom - line * DOTS_PER_LINE, DOTS_PER_LINE - 1);

	return top > bottom ? 0 : (2U << bottom) - (1U << top);
}

static uint32_t braille(unsigned int left, unsigned int right)
{
	/* The lowest two dots came late to Braille, and have the highest bits. */
	return BRAILLE_BLANK | (left & 7) | (right & 7) << 3 | (left & 8) << 3 | (right & 8) << 4;
}

static uint32_t nearest_ascii(unsigned int dots)
{
	static const char by_dots[] = " \"-\"-|-|_|||_|||";

	return (uint32_t)by_dots[dots];
}

static void draw_dots(struct canvas *canvas, struct box box, const struct stroke *actual,
		      const struct stroke *asked, enum ink ink)
{
	for (int i = 0; i < plot_dots(box.width); i += 2) {
		for (int line = 0; line < box.height; line++) {
			const unsigned int left = dots_on_line(actual[i], line);
			const unsigned int right = dots_on_line(actual[i + 1], line);
			const unsigned int all_left = left | dots_on_line(asked[i], line);
			const unsigned int all_right = right | dots_on_line(asked[i + 1], line);
			uint32_t code = braille(all_left, all_right);

			if (code == BRAILLE_BLANK)
				continue;
			if (canvas->ascii)
				code = left | right ? nearest_ascii(left | right) : '.';
			canvas_put(canvas, box.x + PLOT_GUTTER + i / 2, box.y + line, code,
				   left | right ? ink : INK_FAINT);
		}
	}
}

/* Right-aligned. One too long for the gutter loses its decimals, then takes a k, M or G. */
static void draw_label(struct pen pen, const struct panel *panel, int64_t value)
{
	const size_t room = PLOT_GUTTER - 1;
	char text[NUMBER_SIZE];
	size_t length = strlen(scale_label(text, panel->field->unit, value));

	if (length > room && panel->field->unit == UNIT_BYTES) {
		length = MIN(length - strlen("iB"), room);
		text[length] = '\0';
	} else if (length > room) {
		length = strcspn(text, ".");
		text[length] = '\0';
	}
	if (length > room) {
		const size_t thousands = (length - room + 3) / 3;

		length -= 3 * thousands;
		text[length++] = "kMGTPE"[thousands - 1];
		text[length] = '\0';
	}
	pen.x += (int)(room - length);
	pen_write(&pen, INK_FAINT, text);
}

static void draw_axis(struct canvas *canvas, struct box box, const struct panel *panel,
		      struct scale scale)
{
	const struct symbols *symbols = symbols_of(canvas);
	const int n_parts = scale_parts(scale, (box.height - 1) / 2), x = box.x + PLOT_GUTTER - 1;

	for (int line = 0; line < box.height; line++)
		canvas_put(canvas, x, box.y + line, symbols->axis, INK_FAINT);
	/* A single line has room for the top alone. */
	for (int i = box.height == 1; i <= n_parts; i++) {
		const int64_t value = scale_tick(scale, i, n_parts);
		const int line =
			scale_level(scale, value, box.height * DOTS_PER_LINE - 1) / DOTS_PER_LINE;

		draw_label(pen_in(canvas, box, line), panel, value);
		canvas_put(canvas, x, box.y + line, symbols->tick, INK_FAINT);
	}
}

void plot_throttling(struct canvas *canvas, struct box box, const struct panel *panel,
		     struct time_range span)
{
	const int n_columns = plot_dots(box.width);
	AUTO(freep) struct range *columns = read_columns(&panel->throttled, span, n_columns);

	for (int i = 0; i < n_columns; i++)
		if (!range_is_empty(columns[i]))
			canvas_put(canvas, box.x + PLOT_GUTTER + i / 2, box.y,
				   symbols_of(canvas)->throttled, INK_RED);
}

void plot_phases(struct canvas *canvas, struct box box, const struct series *phases,
		 const struct phase_names *names, struct time_range span)
{
	const struct symbols *symbols = symbols_of(canvas);
	AUTO(freep)
	struct phase_band *bands = phase_bands(phases, names, span, plot_dots(box.width) / 2);
	struct pen pen = pen_in(canvas, box, 0);

	pen_write(&pen, INK_FAINT, " phase");
	for (const struct phase_band *band = bands; band->name; band++) {
		pen.x = box.x + PLOT_GUTTER + band->from;
		pen.end = box.x + PLOT_GUTTER + band->to;
		canvas_put(canvas, pen.x++, pen.y, symbols->phase, INK_FAINT);
		pen_write(&pen, INK_PLAIN, band->name);
		while (pen.x < pen.end)
			canvas_put(canvas, pen.x++, pen.y, symbols->phase_goes_on, INK_FAINT);
	}
}

static void draw_panel(struct canvas *canvas, struct box box, const struct panel *panel,
		       struct time_range span, enum ink ink, bool filled)
{
	if (box.width <= PLOT_GUTTER || box.height < 1)
		return;

	const struct scale scale = panel_scale(panel, span);
	AUTO(freep) struct stroke *actual = make_strokes(&panel->actual, span, scale, box, false);
	AUTO(freep) struct stroke *asked = make_strokes(&panel->requested, span, scale, box, true);

	for (int i = 0; i < plot_dots(box.width) && filled; i++)
		if (actual[i].bottom >= 0)
			actual[i].bottom = box.height * DOTS_PER_LINE - 1;
	draw_axis(canvas, box, panel, scale);
	draw_dots(canvas, box, actual, asked, ink);
}

void plot_panel(struct canvas *canvas, struct box box, const struct panel *panel,
		struct time_range span)
{
	draw_panel(canvas, box, panel, span, panel_ink(panel), false);
}

void plot_area(struct canvas *canvas, struct box box, const struct panel *panel,
	       struct time_range span, enum ink ink)
{
	draw_panel(canvas, box, panel, span, ink, true);
}

static void write_latest(struct pen *pen, const struct panel *panel)
{
	const struct value *latest = &panel->latest;
	char text[PANEL_TEXT_SIZE];

	if (value_ok(latest))
		pen_append(pen, INK_BOLD,
			   panel_quantity(text, panel,
					  (struct range){ latest->number, latest->number }));
	else
		pen_append(pen,
			   latest->state == VALUE_LOST || latest->state == VALUE_TIMEOUT
				   ? INK_RED
				   : INK_FAINT,
			   value_state_name(latest->state));
}

void plot_caption(struct pen *pen, const struct panel *panel, struct time_range span, bool live)
{
	const struct symbols *symbols = symbols_of(pen->canvas);
	char text[PANEL_TEXT_SIZE], average[PANEL_TEXT_SIZE];
	const char *mean = panel_mean(average, panel, span);

	pen_write(pen, panel_ink(panel), panel->field->name);
	if (live)
		write_latest(pen, panel);
	else
		pen_append(pen, INK_PLAIN, panel_summary(text, panel, span));
	pen_append(pen, live ? INK_FAINT : INK_PLAIN, mean);
	if (live && *mean)
		pen_append(pen, INK_FAINT, PATHF("(%s)", panel_summary(text, panel, span)));
	if (!range_is_empty(panel->ceilings))
		pen_append(pen, INK_FAINT,
			   PATHF("%s %s", panel_ceiling_name(panel),
				 panel_quantity(text, panel, panel->ceilings)));
	if (!range_is_empty(series_range(&panel->throttled, span)))
		pen_append(pen, INK_FAINT, symbols->throttled_legend);
	if (!series_is_empty(&panel->requested))
		pen_append(pen, INK_FAINT, symbols->requested_legend);
}

void plot_ruler(struct canvas *canvas, struct box box, struct time_range span)
{
	struct ruler ruler = ruler_start(span, plot_dots(box.width) / 2, 1);
	struct ruler_mark mark;

	while (ruler_next(&ruler, &mark)) {
		struct pen pen = pen_in(canvas, box, 0);

		pen.x += PLOT_GUTTER + mark.x;
		if (pen.x + 1 + (int)strlen(mark.label) > pen.end)
			return;
		canvas_put(canvas, pen.x++, pen.y, symbols_of(canvas)->mark, INK_FAINT);
		pen_write(&pen, INK_FAINT, mark.label);
	}
}
