/* SPDX-License-Identifier: MIT */
/*
 * Some cells can be read in two ways: 1.234, 01/02/2026, and memory, which gpuq -b writes in bytes
 * under the same header. The file's other cells decide, those before and if need be those after.
 */
#pragma once

#include "history/csv/titles.h"
#include "util/date.h"

enum ambiguity {
	AMBIGUITY_DECIMAL_MARK,
	AMBIGUITY_DATE_ORDER,
	AMBIGUITY_MEMORY_UNIT,
	AMBIGUITY_COUNT,
};

/* What the cells so far have proved. Zeroed, nothing. */
struct ambiguities {
	int answers[AMBIGUITY_COUNT];
	bool contradicted[AMBIGUITY_COUNT];
	bool searched[AMBIGUITY_COUNT]; /* the rest of the file has been */
};

/* A cell of the current record. */
struct cell_at {
	struct csv_cells *csv;
	const struct log_header *header;
	const struct column *column;
	struct ambiguities *ambiguities;
};

/* These return 0, -EINVAL, -ERANGE, or -ENOTUNIQ if nothing decides. */
int ambiguities_read_number(const struct cell_at *cell, int64_t *number);
/* Also seconds or milliseconds since the epoch, and a spreadsheet's count of days. */
int ambiguities_read_date(const struct cell_at *cell, struct date *date);
