/* SPDX-License-Identifier: MIT */
/* A header of a recording, parsed: the key to the sample lines that name it. */
#pragma once

#include <jansson.h>

#include "history/history.h"
#include "util/clock.h"

/* The end of the year 9999. Sums and differences of a few such times cannot overflow. */
#define LATEST_TIME (INT64_C(253402300800) * SECOND)

struct constant {
	size_t row;
	size_t id;
	struct value value;
};

struct recorded_table {
	struct field_set fields;
	int *columns; /* ids; -1 for a field that this release does not know */
	size_t n_columns;
	size_t n_rows;
	struct constant *constants; /* in order of row */
	size_t n_constants;
};

struct header {
	json_int_t id;
	json_int_t segment_id;
	struct segment segment; /* numbered by the reader */
	const char *host;
	struct value label;
	struct value cmd;
	struct value status;
	int64_t started; /* as in struct timeline */
	int64_t ended;
	struct recorded_table tables[ROW_KIND_COUNT];
	struct table texts;
};

/* These return NULL, or what is wrong with JSON. */
const char *header_parse(const json_t *json, struct header **header);
/* SAMPLE points into HEADER. Its clients are read only WITH_CLIENTS. */
const char *header_read_sample(const struct header *header, const json_t *json, bool with_clients,
			       struct sample *sample);
void header_free(struct header *header);

/* The steps of header_read_sample() that the scanner shares. */

/* TABLE's next row, with its constants. NEXT starts at 0, and is kept from row to row. */
struct value *header_add_row(const struct recorded_table *recorded, size_t *next,
			     struct table *table);
void header_set_delay(struct table *gpus, size_t place, int64_t delay);
/* Describes the run in a SAMPLE that has its rows, and joins the clients to their GPUs. */
const char *header_finish_sample(const struct header *header, struct value phase,
				 struct sample *sample);
