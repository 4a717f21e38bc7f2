/* SPDX-License-Identifier: MIT */
/* The rows of a log, with the headers, titles and damage between them dealt with. */
#pragma once

#include "history/csv/row.h"
#include "history/damage.h"
#include "util/status.h"

struct log_reader {
	const char *name;
	struct csv_cells *csv;
	struct log_header *header; /* NULL until a header is found */
	struct log_header *candidate;
	struct ambiguities ambiguities;
	struct log_row row;
	bool after_header; /* ROW is the first since a header */
	bool new_columns; /* and that header had other fields */

	struct buffer left_out; /* the header's unknown columns, until they have been named */
	char first_line[128]; /* for saying what the file is, if no header comes */
	bool first_may_be_header;

	bool ended;
	bool silent; /* this reader looks ahead for another */
	uint64_t n_rows;
	struct damage damage;
	enum status status;
};

void log_reader_open(struct log_reader *reader, struct lines *input, const char *name);
/* A reader that starts at READER's row, and leaves READER as it was. */
void log_reader_look_ahead(struct log_reader *ahead, const struct log_reader *reader);
/* Moves to the next good row. Returns false at the end, or when the file is refused. */
bool log_reader_next(struct log_reader *reader);
enum status log_reader_close(struct log_reader *reader);

/* Reports the current record as skipped. */
PRINTF_LIKE(2, 3) void log_reader_skip(struct log_reader *reader, const char *format, ...);
/* Reports why the current record ends the file. */
PRINTF_LIKE(2, 3) void log_reader_refuse(struct log_reader *reader, const char *format, ...);
/* Says something of the current record. */
PRINTF_LIKE(2, 3) void log_reader_note(const struct log_reader *reader, const char *format, ...);
