/* SPDX-License-Identifier: MIT */
/* A grid of coloured characters, which is printed or copied to the screen. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "util/buffer.h"

/* The few colours and weights that charts use. Each kind of output has its own table for them. */
enum ink {
	INK_PLAIN,
	INK_FAINT,
	INK_BOLD,
	INK_INVERSE,
	INK_HEADING,
	INK_RED,
	INK_GREEN,
	INK_YELLOW,
	INK_BLUE,
	INK_MAGENTA,
	INK_CYAN,
	INK_COUNT,
};

struct glyph {
	uint32_t code; /* 0 in the right half of a wide character */
	enum ink ink;
};

/* A zeroed canvas has no cells. Whatever is drawn outside a canvas is cut off. */
struct canvas {
	int width;
	int height;
	bool ascii; /* other characters become '?' */
	struct glyph *cells;
};

struct box {
	int x;
	int y;
	int width;
	int height;
};

/* Makes CANVAS blank, and of that size. */
void canvas_reset(struct canvas *canvas, int width, int height);
void canvas_free(struct canvas *canvas);
void canvas_put(struct canvas *canvas, int x, int y, uint32_t code, enum ink ink);
/* Appends the lines, without trailing blanks; in COLOUR, with a terminal's escape sequences. */
void canvas_print(const struct canvas *canvas, bool colour, struct buffer *out);

static inline const struct glyph *canvas_row(const struct canvas *canvas, int y)
{
	return canvas->cells + (size_t)y * (size_t)canvas->width;
}

/* Writes along one line, and stops before column END. */
struct pen {
	struct canvas *canvas;
	int x;
	int y;
	int end;
};

/* At the start of line LINE of BOX. */
struct pen pen_in(struct canvas *canvas, struct box box, int line);
/* TEXT is printable UTF-8. */
void pen_write(struct pen *pen, enum ink ink, const char *text);
PRINTF_LIKE(3, 4) void pen_printf(struct pen *pen, enum ink ink, const char *format, ...);
/* Writes two blanks and TEXT, or nothing if it is empty or would be cut. */
void pen_append(struct pen *pen, enum ink ink, const char *text);
/* Writes blanks up to column X. */
void pen_pad(struct pen *pen, enum ink ink, int x);
