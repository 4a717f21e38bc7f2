/* SPDX-License-Identifier: MIT */
/* The weighted statistics of one field, in memory that does not grow with their number. */
#pragma once

#include "model/value.h"

/* Zeroed, it has seen nothing. */
struct gauge {
	enum value_state state; /* VALUE_OK after any value; until then, why there was none */
	int64_t min;
	int64_t max;
	double weight;
	double weighted_sum;
	struct histogram *histogram; /* NULL while all values are equal */
};

/* WEIGHT is positive. Unless every call is WITH_PERCENTILES, do not ask for one. */
void gauge_add(struct gauge *gauge, const struct value *value, int64_t weight,
	       bool with_percentiles);
void gauge_free(struct gauge *gauge);

struct value gauge_min(const struct gauge *gauge);
struct value gauge_mean(const struct gauge *gauge);
struct value gauge_max(const struct gauge *gauge);
/* A value that was seen: the least with PERCENT of the weight at or below it, or up to 0.8% more.
 */
struct value gauge_percentile(const struct gauge *gauge, unsigned int percent);

/* The nearest integer; invalid if there is none. */
struct value value_rounded(double number);
