/* SPDX-License-Identifier: MIT */
/* How wide the table's columns are. It is settled at the first sample, so a stream never shifts. */
#pragma once

#include "format/table-layout-table-cell.h"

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
