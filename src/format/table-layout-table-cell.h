/* SPDX-License-Identifier: MIT */
/* The text of the table's cells, and the room that it takes. */
#pragma once

#include "format/format.h"

/* A narrow terminal gets times without the zone, and then without the date. */
enum time_style { TIME_FULL, TIME_NO_ZONE, TIME_OF_DAY };

struct cell_style {
	enum time_style time;
	bool one_word;
};

/* These replace CELL's text, and return its width. A heading is MEM.USED[MiB]. */
size_t cell_set_heading(struct buffer *cell, const struct printer *printer,
			const struct field *field);
size_t cell_set_value(struct buffer *cell, const struct printer *printer, const struct field *field,
		      const struct value *value, struct cell_style style);

size_t cell_width(const char *text, size_t length);
/* The length of the longest start of TEXT that takes at most *WIDTH, which is updated. */
size_t cell_prefix(const char *text, size_t *width);
/* Cuts CELL to at most WIDTH, with a mark at the cut. Returns its new width. */
size_t cell_cut(struct buffer *cell, const struct printer *printer, size_t width);
