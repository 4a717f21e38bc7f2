/* SPDX-License-Identifier: MIT */
#include "stats/statistic.h"

#include "util/alloc.h"

/* Each power of two has a page of 128 buckets, so a bucket is at most 1/128 of its values wide. */
#define PAGE_BITS 7
#define BUCKETS_PER_PAGE (1 << PAGE_BITS)
#define PAGES_PER_SIGN (64 - PAGE_BITS)

struct bucket {
	double weight;
	int64_t highest;
};

struct histogram {
	struct bucket *pages[2 * PAGES_PER_SIGN]; /* in order of value */
};

static size_t bucket_of(int64_t number)
{
	const size_t zero = PAGES_PER_SIGN * BUCKETS_PER_PAGE;
	const uint64_t magnitude = (uint64_t)(number < 0 ? ~number : number);
	const int shift = 63 - PAGE_BITS - __builtin_clzll(magnitude | BUCKETS_PER_PAGE);
	const size_t distance = (size_t)shift * BUCKETS_PER_PAGE + (size_t)(magnitude >> shift);

	return number < 0 ? zero - 1 - distance : zero + distance;
}

static void histogram_add(struct histogram *histogram, int64_t number, double weight)
{
	const size_t place = bucket_of(number);
	struct bucket **page = &histogram->pages[place / BUCKETS_PER_PAGE];

	if (!*page)
		*page = xcalloc(BUCKETS_PER_PAGE, sizeof(**page));

	struct bucket *bucket = &(*page)[place % BUCKETS_PER_PAGE];
	if (bucket->weight == 0 || number > bucket->highest)
		bucket->highest = number;
	bucket->weight += weight;
}

void gauge_add(struct gauge *gauge, const struct value *value, int64_t weight,
	       bool with_percentiles)
{
	if (!value_ok(value)) {
		if (gauge->state == VALUE_UNSUPPORTED)
			gauge->state = value->state;
		return;
	}

	const int64_t number = value->number;
	if (gauge->state != VALUE_OK)
		*gauge = (struct gauge){ .state = VALUE_OK, .min = number, .max = number };
	if (with_percentiles && !gauge->histogram && number != gauge->min) {
		gauge->histogram = xcalloc(1, sizeof(*gauge->histogram));
		histogram_add(gauge->histogram, gauge->min, gauge->weight);
	}
	if (gauge->histogram)
		histogram_add(gauge->histogram, number, (double)weight);
	gauge->min = MIN(gauge->min, number);
	gauge->max = MAX(gauge->max, number);
	gauge->weight += (double)weight;
	gauge->weighted_sum += (double)weight * (double)number;
}

void gauge_free(struct gauge *gauge)
{
	for (size_t i = 0; gauge->histogram && i < ARRAY_SIZE(gauge->histogram->pages); i++)
		free(gauge->histogram->pages[i]);
	free(TAKE(gauge->histogram));
}

struct value value_rounded(double number)
{
	if (!(number > -0x1p63 && number < 0x1p63))
		return value_missing(VALUE_INVALID);
	return value_number((int64_t)(number < 0 ? number - 0.5 : number + 0.5));
}

struct value gauge_min(const struct gauge *gauge)
{
	return (struct value){ .state = gauge->state, .number = gauge->min };
}

struct value gauge_max(const struct gauge *gauge)
{
	return (struct value){ .state = gauge->state, .number = gauge->max };
}

struct value gauge_mean(const struct gauge *gauge)
{
	/* Memory is rounded up, so a constant must not gain a byte from the arithmetic. */
	if (gauge->state != VALUE_OK || gauge->min == gauge->max)
		return gauge_min(gauge);
	return value_rounded(gauge->weighted_sum / gauge->weight);
}

struct value gauge_percentile(const struct gauge *gauge, unsigned int percent)
{
	double below = 0;

	for (size_t i = 0; gauge->histogram && i < ARRAY_SIZE(gauge->histogram->pages); i++) {
		const struct bucket *page = gauge->histogram->pages[i];

		for (size_t j = 0; page && j < BUCKETS_PER_PAGE; j++) {
			below += page[j].weight;
			if (page[j].weight > 0 && below * 100 >= gauge->weight * percent)
				return value_number(page[j].highest);
		}
	}
	return gauge_max(gauge);
}
