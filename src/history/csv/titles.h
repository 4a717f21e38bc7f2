/* SPDX-License-Identifier: MIT */
/* Which field each column of a log holds, from gpuq's names or nvidia-smi's. */
#pragma once

#include "history/csv/cells.h"
#include "model/schema.h"

/* How a cell is written, where the field's type does not say it all. */
enum cell_form {
	FORM_PLAIN,
	FORM_PCI_ADDRESS,
	FORM_DEVICE_ID, /* 0x233010DE */
	FORM_CAPABILITY, /* 9.0 */
	FORM_YES_NO,
	FORM_REASON_MASK,
	FORM_REASON, /* Active or Not Active */
	FORM_GPU_COUNT,
};

struct column {
	size_t place; /* in the record */
	size_t field;
	enum cell_form form;
	uint64_t reason; /* the reason's bit, for FORM_REASON */
	int64_t scale; /* of the unit in the header; 0 if the title has none */
	bool of_smi; /* only nvidia-smi uses the title */
	unsigned int rank; /* of several for one field, the lowest with a value counts */
};

struct log_header {
	const struct schema *schema; /* the GPU's, or the client's for a log of processes */
	struct column columns[RECORD_CELL_LIMIT]; /* the known columns, by rank */
	size_t n_columns;
	size_t width; /* with the unknown columns */
	size_t n_given; /* and with any at the end that have no name */
	struct field_set fields;
	/* nvidia-smi stamps each row as it gets to it; gpuq gives a sample's rows one time. */
	bool rows_stamped;
	bool is_summary;
	int bad_unit; /* the place of a column whose unit does not fit it, or -1 */
};

/* Reads the current record as a header. Returns the number of known columns: 0 if no header. */
size_t log_header_parse(struct log_header *header, const struct csv_cells *csv);
bool log_header_equal(const struct log_header *a, const struct log_header *b);

static inline const struct field *column_field(const struct log_header *header,
					       const struct column *column)
{
	return &header->schema->fields[column->field];
}

static inline bool log_header_has_date(const struct log_header *header)
{
	return field_set_has(&header->fields, SAMPLE_TIME) ||
	       field_set_has(&header->fields, SAMPLE_TIME_UNIX);
}

/* Whether any cell starts with a digit, as none does in a header or a row of units. */
bool record_has_number(const struct csv_cells *csv);
