/* SPDX-License-Identifier: MIT */
/* The weighted statistics of one field, in memory that does not grow with the number of values. */
#pragma once

#include "model/value.h"

/* A zeroed statistic has seen nothing. */
struct statistic {
	enum value_state state; /* VALUE_OK after any value; until then, why there was none */
	int64_t min;
	int64_t max;
	double weight;
	double weighted_sum;
	/* For percentiles: nothing while all values are equal, then a list, then a histogram. */
	struct bucket *list;
	size_t n_listed;
	size_t capacity;
	struct histogram *histogram;
};

/* WEIGHT is positive. Unless every call is WITH_PERCENTILES, do not ask for a percentile. */
void statistic_add(struct statistic *statistic, const struct value *value, int64_t weight,
		   bool with_percentiles);
void statistic_free(struct statistic *statistic);

struct value statistic_min(const struct statistic *statistic);
struct value statistic_mean(const struct statistic *statistic);
struct value statistic_max(const struct statistic *statistic);
/* The least value seen with PERCENT of the weight at or below it, or one up to 0.8% higher. */
struct value statistic_percentile(const struct statistic *statistic, unsigned int percent);

/* The nearest integer; invalid if there is none. */
struct value value_rounded(double number);
