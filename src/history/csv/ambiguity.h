/* SPDX-License-Identifier: MIT */
/* Reads the numbers and dates in cells, whose spelling depends on who saved the file. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "history/csv/titles.h"
#include "model/unit.h"
#include "util/date.h"

/* As spreadsheets spell numbers: 1,234.5, 1.234,5, 1 234,5 or 1.2345E+03, and a unit. */
struct written_number {
	bool negative;
	char digits[48]; /* with their marks */
	int exponent;
	/* The decimal mark that the spelling proves, or 0. */
	char decimal;
	/* Like 1.234, whose mark may also part thousands. */
	bool ambiguous;
	const char *unit; /* the rest of the text */
};

bool written_number_scan(const char *text, struct written_number *written);
/* Times SCALE. DECIMAL is the mark of an ambiguous number. Returns 0, -EINVAL or -ERANGE. */
int written_number_value(const struct written_number *written, char decimal, int64_t scale,
			 int64_t *number);

/*
 * Some cells can be read in two ways: 1.234, 01/02/2026, and memory, which gpuq -b writes in bytes
 * under the same header. The file's other cells decide, those before and if need be those after.
 */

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
	bool searched[AMBIGUITY_COUNT]; /* the rest of the file was read for an answer */
};

/* A cell of the current record. */
struct cell_at {
	struct csv_cells *csv;
	const struct log_header *header;
	const struct column *column;
	struct ambiguities *ambiguities;
};

/* These return 0, -EINVAL, -ERANGE, or -EDOM if nothing decides. */
int ambiguities_read_number(const struct cell_at *cell, int64_t *number);
/* Also seconds or milliseconds since the epoch, and a spreadsheet's count of days. */
int ambiguities_read_date(const struct cell_at *cell, struct date *date);
