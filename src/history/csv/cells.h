/* SPDX-License-Identifier: MIT */
/* Splits a file into records and cells. */
#pragma once

#include <csv.h>
#include <stdbool.h>
#include <stdint.h>

#include "util/buffer.h"
#include "util/lines.h"

#define RECORD_CELL_LIMIT 1024

enum record_state {
	RECORD_OK,
	RECORD_BAD_QUOTES,
	RECORD_BINARY, /* NUL bytes, or invalid UTF-16 */
	RECORD_TOO_WIDE,
};

struct csv_cells {
	struct lines *input;
	struct lines fork; /* the input of a look ahead */
	bool ended;
	int error; /* the negative errno that ended the input, or 0 */
	char delimiter; /* a blank stands for any number of them, as in gpuq's table */
	size_t n_words; /* between blanks, the last of which takes the rest of the line; or 0 */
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
	size_t n_given; /* with the empty cells at the end */
};

/* INPUT stays the caller's. */
struct csv_cells *csv_cells_open(struct lines *input);
/* A second reader, from the current record on: to the end of a file, or some way into a pipe. */
struct csv_cells *csv_cells_look_ahead(struct csv_cells *csv);
void csv_cells_close(struct csv_cells *csv);

/* Moves to the next record that is not empty. Returns false if there is none. */
bool csv_cells_next(struct csv_cells *csv);
/* Splits the current record again, and all later records, at DELIMITER. */
void csv_cells_split_at(struct csv_cells *csv, char delimiter);

/* The cell at PLACE, without blanks around it; "" past the last. */
static inline const char *record_cell(const struct csv_cells *csv, size_t place)
{
	return place < csv->n_cells ? csv->texts.data + csv->offsets[place] : "";
}

static inline bool record_is_unended(const struct csv_cells *csv)
{
	return csv->input->unended && csv->start + csv->length == csv->lines.length;
}

static inline void csv_cells_closep(struct csv_cells **csv)
{
	csv_cells_close(*csv);
}
