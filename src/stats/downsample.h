/* SPDX-License-Identifier: MIT */
/* --every: one row of time-weighted means for each GPU or client, in each window of time. */
#pragma once

#include "history/history.h"

/* Draws on HISTORY, which stays the caller's. Only FIELDS, of SCHEMA, are worked out. */
struct downsampler *downsampler_new(struct history *history, int64_t window,
				    const struct schema *schema, const struct field_set *fields);
/* The rows of the next window, or NULL at the end. They last until the next call. */
struct table *downsampler_next(struct downsampler *downsampler);
void downsampler_free(struct downsampler *downsampler);
