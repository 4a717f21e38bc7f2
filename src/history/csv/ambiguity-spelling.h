/* SPDX-License-Identifier: MIT */
/*
 * Some cells can be read in two ways: 1.234, 01/02/2026, and memory, which gpuq -b writes in bytes
 * under the same header. The file's other cells decide, those before and if need be those after.
 */
#pragma once

#include "history/csv/titles.h"
#include "util/date.h"

enum question {
	QUESTION_DECIMAL_MARK,
	QUESTION_DATE_ORDER,
	QUESTION_MEMORY_UNIT,
	QUESTION_COUNT,
};

/* What the cells so far have proved. Zeroed, nothing. */
struct spelling {
	int answers[QUESTION_COUNT];
	bool contradicted[QUESTION_COUNT];
	bool searched[QUESTION_COUNT]; /* the rest of the file has been */
};

/* A cell of the current record. */
struct cell_at {
	struct records *records;
	const struct log_header *header;
	const struct column *column;
	struct spelling *spelling;
};

/* These return 0, -EINVAL, -ERANGE, or -ENOTUNIQ if nothing decides. */
int spelling_read_number(const struct cell_at *cell, int64_t *number);
/* Also seconds or milliseconds since the epoch, and a spreadsheet's count of days. */
int spelling_read_date(const struct cell_at *cell, struct date *date);
