/* SPDX-License-Identifier: MIT */
/* The table's cells and column widths. The first sample sets those, so a stream never shifts. */
#pragma once

#include "format/format.h"

/* A narrow terminal gets times without the zone, and then without the date. */
enum time_style { TIME_FULL, TIME_NO_ZONE, TIME_OF_DAY };

/* A narrow terminal gets the unit under MEM.USED[MiB], and then USED under MEM. */
enum heading_style { HEADING_ONE_LINE, HEADING_UNIT_BELOW, HEADING_STACKED };
#define HEADING_LINES 3

struct cell_style {
	enum time_style time;
	enum heading_style heading;
	bool one_word;
	bool own_units; /* each value has a unit that suits it, 6d 23h, and the heading has none */
};

/* These replace CELL's text, and return its width. Line NUMBER of a heading may be empty. */
size_t cell_set_heading(struct buffer *cell, const struct printer *printer,
			const struct field *field, struct cell_style style, size_t number);
size_t cell_set_text(struct buffer *cell, const char *text, bool utf8, bool one_word);
size_t cell_set_value(struct buffer *cell, const struct printer *printer, const struct field *field,
		      const struct value *value, struct cell_style style);

/* What becomes of a cell that is too wide for its column on a terminal. */
enum overflow { OVERFLOW_STAYS, OVERFLOW_WRAPS, OVERFLOW_IS_CUT, OVERFLOW_SHORTENS };
enum overflow cell_overflow(const struct printer *printer, const struct field *field,
			    const char *text);

/* Sentences that would wrap in a narrower last column go under their row, and are indented. */
#define LEAST_READABLE 32
#define UNDER_INDENT 4

/* If no table fits the terminal, it is turned on its side: a line a field, a column a row. */
#define LIST_GAP 2
struct list_layout {
	size_t abreast; /* rows side by side; 0 if there is no list */
	size_t indent; /* the room for headings */
	size_t width; /* of each row's column */
};

struct column_layout {
	size_t width;
	size_t least; /* for the heading, and the values that must stay whole */
	bool own_units;
};

struct layout {
	struct column_layout *columns; /* NULL until the layout is settled */
	enum time_style time;
	enum heading_style heading;
	struct list_layout list;
};

/* Whether the last column has sentences, and the terminal the width for them under a row. */
bool layout_allows_under(const struct printer *printer);
void layout_settle(struct layout *layout, const struct printer *printer, const struct table *first);
struct cell_style layout_style(const struct layout *layout, const struct printer *printer,
			       size_t column);
