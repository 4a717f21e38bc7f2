/* SPDX-License-Identifier: MIT */
/* --every: one row of time-weighted means for each GPU or client, in each window of time. */
#pragma once

#include "model/source.h"

/*
 * A source with one sample for each WINDOW of INPUT, and whose close() closes INPUT too.
 * The samples have only rows of that KIND, and only FIELDS are worked out.
 */
struct source *downsampler_open(struct source *input, int64_t window, enum row_kind kind,
				const struct field_set *fields);
