/* SPDX-License-Identifier: MIT */
#include "stats/statistic.h"

#include "util/alloc.h"

/* Each power of two has a page of 128 buckets, so a bucket is at most 1/128 of its values wide. */
#define PAGE_BITS 7
#define BUCKETS_PER_PAGE (1 << PAGE_BITS)
#define PAGES_PER_SIGN (64 - PAGE_BITS)
/* A summary may have many short rows, and a list of this many values is smaller than one page. */
#define LIST_LIMIT BUCKETS_PER_PAGE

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

static void histogram_free(struct histogram *histogram)
{
	for (size_t i = 0; i < ARRAY_SIZE(histogram->pages); i++)
		free(histogram->pages[i]);
}

static void add_list(struct histogram *histogram, const struct statistic *statistic)
{
	for (size_t i = 0; i < statistic->n_listed; i++)
		histogram_add(histogram, statistic->list[i].highest, statistic->list[i].weight);
}

static void keep_value(struct statistic *statistic, int64_t number, double weight)
{
	if (statistic->n_listed == LIST_LIMIT && !statistic->histogram) {
		statistic->histogram = xcalloc(1, sizeof(*statistic->histogram));
		add_list(statistic->histogram, statistic);
		free(TAKE(statistic->list));
	}
	if (statistic->histogram) {
		histogram_add(statistic->histogram, number, weight);
		return;
	}
	statistic->list = xreserve(statistic->list, &statistic->capacity, statistic->n_listed + 1,
				   sizeof(*statistic->list));
	statistic->list[statistic->n_listed++] = (struct bucket){ weight, number };
}

void statistic_add(struct statistic *statistic, const struct value *value, int64_t weight,
		   bool with_percentiles)
{
	if (!value_ok(value)) {
		if (statistic->state == VALUE_UNSUPPORTED)
			statistic->state = value->state;
		return;
	}

	const int64_t number = value->number;
	if (statistic->state != VALUE_OK)
		*statistic = (struct statistic){ .state = VALUE_OK, .min = number, .max = number };
	if (with_percentiles && !statistic->n_listed && number != statistic->min)
		keep_value(statistic, statistic->min, statistic->weight);
	if (statistic->n_listed)
		keep_value(statistic, number, (double)weight);
	statistic->min = MIN(statistic->min, number);
	statistic->max = MAX(statistic->max, number);
	statistic->weight += (double)weight;
	statistic->weighted_sum += (double)weight * (double)number;
}

void statistic_free(struct statistic *statistic)
{
	if (statistic->histogram)
		histogram_free(statistic->histogram);
	free(TAKE(statistic->list));
	free(TAKE(statistic->histogram));
}

struct value value_rounded(double number)
{
	if (!(number > -0x1p63 && number < 0x1p63))
		return value_missing(VALUE_INVALID);
	return value_number((int64_t)(number < 0 ? number - 0.5 : number + 0.5));
}

struct value statistic_min(const struct statistic *statistic)
{
	return (struct value){ .state = statistic->state, .number = statistic->min };
}

struct value statistic_max(const struct statistic *statistic)
{
	return (struct value){ .state = statistic->state, .number = statistic->max };
}

struct value statistic_mean(const struct statistic *statistic)
{
	/* Memory is rounded up, so a constant must not gain a byte from the arithmetic. */
	if (statistic->state != VALUE_OK || statistic->min == statistic->max)
		return statistic_min(statistic);
	return value_rounded(statistic->weighted_sum / statistic->weight);
}

struct value statistic_percentile(const struct statistic *statistic, unsigned int percent)
{
	AUTO(histogram_free) struct histogram of_list = { 0 };
	const struct histogram *histogram = statistic->histogram ?: &of_list;
	double below = 0;

	if (!statistic->histogram)
		add_list(&of_list, statistic);
	for (size_t i = 0; i < ARRAY_SIZE(histogram->pages); i++) {
		const struct bucket *page = histogram->pages[i];

		for (size_t j = 0; page && j < BUCKETS_PER_PAGE; j++) {
			below += page[j].weight;
			if (page[j].weight > 0 && below * 100 >= statistic->weight * percent)
				return value_number(page[j].highest);
		}
	}
	return statistic_max(statistic);
}
