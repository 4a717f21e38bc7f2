/* SPDX-License-Identifier: MIT */
/* How wide the table's columns are. It is settled at the first sample, so a stream never shifts. */
#pragma once

#include "format/table-cell.h"

struct layout {
	size_t *widths; /* one a column; NULL until it is settled */
	enum time_style time;
	bool wraps; /* long text goes on to further lines, rather than being cut */
	bool as_list; /* no table would fit the terminal, so each field gets a line */
	size_t heading_width; /* of the widest */
};

void layout_settle(struct layout *layout, const struct printer *printer, const struct table *first);
struct cell_style layout_style(const struct layout *layout, const struct printer *printer,
			       size_t column);
