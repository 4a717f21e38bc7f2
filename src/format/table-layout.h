/* SPDX-License-Identifier: MIT */
/* The table's cells and column widths. The first sample sets those, so a stream never shifts. */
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

/* Cuts CELL to at most WIDTH, with a mark at the cut. Returns its new width. */
size_t cell_cut(struct buffer *cell, const struct printer *printer, size_t width);

/* If no table fits the terminal, it is turned on its side: a line a field, a column a row. */
#define LIST_GAP 2
struct list_layout {
	size_t abreast; /* rows side by side; 0 if there is no list */
	size_t indent; /* the room for headings */
	size_t width; /* of each row's column */
};

struct layout {
	size_t *widths; /* one a column; NULL until it is settled */
	enum time_style time;
	bool wraps; /* long text goes on to further lines, rather than being cut */
	struct list_layout list;
};

void layout_settle(struct layout *layout, const struct printer *printer, const struct table *first);
struct cell_style layout_style(const struct layout *layout, const struct printer *printer,
			       size_t column);
