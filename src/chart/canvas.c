/* SPDX-License-Identifier: MIT */
#include "chart/canvas.h"

#include <stdarg.h>

#include "format/table-layout.h"
#include "util/alloc.h"
#include "util/terminal.h"
#include "util/text.h"

/* No line of a chart holds more. */
#define LINE_SIZE 1024

void canvas_reset(struct canvas *canvas, int width, int height)
{
	const size_t n_cells = (size_t)width * (size_t)height;

	if (width != canvas->width || height != canvas->height)
		canvas->cells = xreallocarray(canvas->cells, n_cells + 1, sizeof(*canvas->cells));
	canvas->width = width;
	canvas->height = height;
	for (size_t i = 0; i < n_cells; i++)
		canvas->cells[i] = (struct glyph){ ' ', INK_PLAIN };
}

void canvas_free(struct canvas *canvas)
{
	free(canvas->cells);
}

void canvas_put(struct canvas *canvas, int x, int y, uint32_t code, enum ink ink)
{
	if (x >= 0 && x < canvas->width && y >= 0 && y < canvas->height)
		canvas->cells[(size_t)y * (size_t)canvas->width + (size_t)x] =
			(struct glyph){ code, ink };
}

static void add_utf8(struct buffer *out, uint32_t code)
{
	static const uint8_t leads[] = { 0x00, 0xc0, 0xe0, 0xf0 };
	int rest = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);

	buffer_add_char(out, (char)(leads[rest] | code >> (6 * rest)));
	while (rest--)
		buffer_add_char(out, (char)(0x80 | (code >> (6 * rest) & 0x3f)));
}

static void print_line(const struct glyph *cells, int width, bool colour, struct buffer *out)
{
	static const char *const attributes[INK_COUNT] = {
		[INK_PLAIN] = "",     [INK_FAINT] = ";2",     [INK_BOLD] = ";1",
		[INK_INVERSE] = ";7", [INK_RED] = ";31",      [INK_GREEN] = ";32",
		[INK_YELLOW] = ";33", [INK_BLUE] = ";34",     [INK_MAGENTA] = ";35",
		[INK_CYAN] = ";36",   [INK_HEADING] = ";1;4",
	};
	enum ink ink = INK_PLAIN;

	while (width > 0 && cells[width - 1].code == ' ')
		width--;
	for (int x = 0; x < width; x++) {
		if (colour && cells[x].ink != ink) {
			ink = cells[x].ink;
			buffer_printf(out, "\033[0%sm", attributes[ink]);
		}
		if (cells[x].code)
			add_utf8(out, cells[x].code);
	}
	buffer_add_text(out, ink == INK_PLAIN ? "\n" : "\033[0m\n");
}

void canvas_print(const struct canvas *canvas, bool colour, struct buffer *out)
{
	for (int y = 0; y < canvas->height; y++)
		print_line(canvas_row(canvas, y), canvas->width, colour, out);
}

struct pen pen_in(struct canvas *canvas, struct box box, int line)
{
	return (struct pen){ canvas, box.x, box.y + line, MIN(box.x + box.width, canvas->width) };
}

static void pen_put(struct pen *pen, enum ink ink, uint32_t code)
{
	const int width = (int)terminal_char_width(code);

	if (width == 0)
		return;
	if (code >= 0x80 && pen->canvas->ascii) {
		canvas_put(pen->canvas, pen->x++, pen->y, '?', ink);
	} else if (pen->x + width > pen->end) {
		pen_pad(pen, ink, pen->end);
	} else {
		canvas_put(pen->canvas, pen->x++, pen->y, code, ink);
		if (width == 2)
			canvas_put(pen->canvas, pen->x++, pen->y, 0, ink);
	}
}

void pen_write(struct pen *pen, enum ink ink, const char *text)
{
	const char *end = text + strlen(text);

	while (text < end && pen->x < pen->end) {
		uint32_t code;
		const size_t size = utf8_decode(text, (size_t)(end - text), &code);

		if (!size)
			return;
		pen_put(pen, ink, code);
		text += size;
	}
}

void pen_printf(struct pen *pen, enum ink ink, const char *format, ...)
{
	char line[LINE_SIZE];
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(line, sizeof(line), format, arguments);
	va_end(arguments);
	pen_write(pen, ink, line);
}

void pen_append(struct pen *pen, enum ink ink, const char *text)
{
	if (!*text || pen->x + 2 + (int)utf8_width(text, strlen(text)) > pen->end)
		return;
	pen->x += 2;
	pen_write(pen, ink, text);
}

void pen_pad(struct pen *pen, enum ink ink, int x)
{
	while (pen->x < MIN(x, pen->end))
		canvas_put(pen->canvas, pen->x++, pen->y, ' ', ink);
}
