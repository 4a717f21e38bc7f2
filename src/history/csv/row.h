/* SPDX-License-Identifier: MIT */
/* Turns a record into a row. */
#pragma once

#include "history/csv/ambiguity.h"
#include "model/table.h"

struct log_row {
	struct table table; /* holds the one row, whose time is not yet set */
	bool has_date;
	struct date date;
	int64_t gpu_count; /* nvidia-smi's count; 0 if the log has none */
};

enum row_result {
	ROW_OK,
	ROW_DAMAGED,
	ROW_AMBIGUOUS,
};

/* Reads the current record. Unless the result is ROW_OK, the cause is appended to WHY. */
enum row_result row_parse(struct log_row *row, struct csv_cells *csv,
			  const struct log_header *header, struct ambiguities *ambiguities,
			  struct buffer *why);

static inline struct value *log_row_values(const struct log_row *row)
{
	return table_row(&row->table, 0);
}
