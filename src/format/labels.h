/* SPDX-License-Identifier: MIT */
/* What the formats for time-series databases share: telling each row from the others. */
#pragma once

#include "format/format.h"

/* The label or tag that numbers the second and later of rows with the same keys. */
#define SERIES_REPEAT "row"

/* A text for each row of a sample, such as its labels. Zeroed, it is empty. */
struct series_keys {
	struct buffer text;
	struct series_key *keys;
	size_t count;
	size_t capacity;
};

/* "gpuq", "gpuq_client" and so on: what the names of these rows' series start with. */
void series_add_prefix(struct buffer *out, const struct printer *printer);
/* The fields that tell one row of a sample from another. */
struct field_set series_key_fields(const struct printer *printer);
/* Whether each row is one GPU as it is now, and so has a state to report. */
bool series_has_state(const struct printer *printer);

void series_keys_reset(struct series_keys *keys);
/* Starts the next row's key, and returns the buffer to append it to. */
struct buffer *series_keys_next(struct series_keys *keys);
/* Ends the last key, and looks for repeats. */
void series_keys_finish(struct series_keys *keys);
const char *series_key(const struct series_keys *keys, size_t row);
/* 1, or N for the Nth row with that key. */
size_t series_key_number(const struct series_keys *keys, size_t row);
void series_keys_free(struct series_keys *keys);
