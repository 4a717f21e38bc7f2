/* SPDX-License-Identifier: MIT */
/* Whether a log's first line fits the columns, in the formats that know a column by its place. */
#pragma once

#include "format/format.h"

/* Set PRINTER, add each cell in turn, and ask for the match. */
struct first_line {
	const struct printer *printer;
	size_t n_cells;
	size_t n_headings;
	size_t n_values;
};

/* The field that the next cell should be of; NULL past the last. */
const struct field *first_line_field(const struct first_line *line);
void first_line_add(struct first_line *line, const char *cell, bool is_its_heading);
/* The line must be the same header or, under -H, a row that the columns could have printed. */
enum log_match first_line_match(const struct first_line *line);
