/* SPDX-License-Identifier: MIT */
/* Splits a file into records and cells, whatever its line ends, in UTF-8 or UTF-16. */
#pragma once

#include <csv.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#include "util/buffer.h"

#define RECORD_LINE_LIMIT ((size_t)16 << 20)
#define RECORD_CELL_LIMIT 1024

enum record_state {
	RECORD_OK,
	RECORD_BAD_QUOTES,
	RECORD_BINARY,
	RECORD_TOO_WIDE,
	/* After these there are no more. */
	RECORD_END,
	RECORD_TOO_LONG,
	RECORD_UNREADABLE,
};

struct text_input {
	FILE *file;
	enum { TEXT_UNSEEN, TEXT_BYTES, TEXT_UTF16_LE, TEXT_UTF16_BE } encoding;
	bool after_return;
	bool unended; /* the last line has been read, and had no line end */
	enum record_state end; /* RECORD_OK until it comes */
	int error;
};

struct csv_cells {
	struct text_input input;
	char delimiter;
	struct csv_parser parser;
	/* Whole lines: from START the current record's, which take LENGTH bytes, and any after. */
	struct buffer lines;
	size_t start;
	size_t length;

	enum record_state state;
	uint64_t line; /* on which the record starts, from 1 */
	unsigned int n_lines;
	struct buffer texts;
	uint32_t offsets[RECORD_CELL_LIMIT];
	size_t n_cells; /* up to the last that is not empty */
	size_t n_given; /* with the empty ones after it */

	struct csv_cells *origin; /* for a look ahead */
	off_t origin_offset; /* -1 on a pipe */
};

struct csv_cells *csv_cells_open(FILE *file);
/* A second reader, from the current record on: to the end of a file, or some way into a pipe. */
struct csv_cells *csv_cells_look_ahead(struct csv_cells *csv);
void csv_cells_close(struct csv_cells *csv);

/* Moves to the next record that is not empty. Returns false if there is none. */
bool csv_cells_next(struct csv_cells *csv);
/* Splits the current record again, and those after it, at DELIMITER. */
void csv_cells_split_at(struct csv_cells *csv, char delimiter);

/* Without blanks around it; "" past the last. */
static inline const char *record_cell(const struct csv_cells *csv, size_t place)
{
	return place < csv->n_cells ? csv->texts.data + csv->offsets[place] : "";
}

static inline bool record_is_unended(const struct csv_cells *csv)
{
	return csv->input.unended && csv->start + csv->length == csv->lines.length;
}

static inline void csv_cells_closep(struct csv_cells **csv)
{
	csv_cells_close(*csv);
}
