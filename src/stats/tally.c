/* SPDX-License-Identifier: MIT */
#include "stats/tally.h"

#include "util/text.h"

/*
 * The share of the step before ROW in which the clock was held down. A cause that has no counter
 * holds for the whole step, and so does the hardware's slowdown, which not every driver counts.
 */
static struct value throttled_share(const struct value *row)
{
	static const struct {
		const char *cause;
		enum gpu_field share;
	} counted[] = { { "power", GPU_THROTTLE_POWER }, { "thermal", GPU_THROTTLE_THERMAL } };
	const struct value *throttle = &row[GPU_THROTTLE], *detail = &row[GPU_THROTTLE_DETAIL];
	struct value share = value_ok(throttle) ? value_number(0) : *throttle;
	size_t n_explained = 0, n_causes = 0;

	if (value_ok(throttle) && !text_equal(throttle->text, "none"))
		for (const char *c = throttle->text; *c; c++)
			n_causes += c == throttle->text || *c == '+';
	for (size_t i = 0; i < ARRAY_SIZE(counted); i++) {
		const struct value *own = &row[counted[i].share];

		if (!value_ok(own))
			continue;
		share = value_number(MAX(value_number_or(&share, 0), own->number));
		n_explained += n_causes && text_has_word(throttle->text, "+", counted[i].cause);
	}
	if (n_explained < n_causes || (n_causes && value_ok(detail) && strstr(detail->text, "hw_")))
		return value_number(100 * PERCENT);
	return share;
}

static void add_throttling(struct value *total, const struct value *row, int64_t length)
{
	const struct value share = throttled_share(row);

	if (!value_ok(&share) || length == 0) {
		if (total->state == VALUE_UNSUPPORTED)
			total->state = value_ok(&share) ? VALUE_PENDING : share.state;
		return;
	}
	total->state = VALUE_OK;
	total->number += (int64_t)((double)length * (double)MIN(share.number, 100 * PERCENT) /
				   (100 * PERCENT));
}

/* Returns whether ENTRY's row is the one that counts the time of this sample. */
static bool counts_time(struct tally *tally, const struct entry *entry)
{
	const uint64_t sample = tally->tracked->n_samples;

	if (tally->last_sample != sample) {
		tally->was_there = tally->last_sample && tally->last_sample + 1 == sample;
		tally->last_sample = sample;
		tally->first_row = entry->place;
	}
	return tally->first_row == entry->place;
}

/* A gap between two runs is of neither, and one before a client came is not the client's. */
static bool owns_gap(const struct tally *tally, const struct entry *entry)
{
	if (tally->run && tally->run != tally->tracked->last_run)
		return false;
	return !entry->of_client || tally->was_there || range_length(entry->part->window) > 0;
}

static void share_energy(struct tally *tally, const struct entry *entry, int64_t length)
{
	const struct step *step = &tally->tracked->step;
	const enum obstacle obstacle = entry->share.obstacle;

	if (obstacle == OBSTACLE_PARTIAL_VIEW)
		tally->reason = VALUE_DENIED;
	else if (!obstacle)
		energy_total_share(&tally->tracked->energy, &tally->energy,
				   entry->share.fraction * step->energy_fraction * (double)length /
					   (double)range_length(step->range));
}

int64_t tally_add(struct tally *tally, const struct entry *entry)
{
	const struct step *step = &tally->tracked->step;
	const struct share *share = &entry->share;
	const int64_t length = range_length(entry->part->range);
	const int64_t covered = step->is_covered ? length : 0;

	tally->is_free |=
		step->is_covered && (share->only_holds || (length == 0 && !entry->of_client));
	if (share->only_holds)
		return 0;
	if (tally->run && !entry->of_client && entry->part->has_readings)
		usage_peaks_add(&tally->usage, entry->row);
	if (covered > 0)
		share_energy(tally, entry, covered);
	if (!counts_time(tally, entry))
		return 0;
	if (!step->is_gap || owns_gap(tally, entry))
		tally->length += length;
	if (!share->obstacle)
		tally->shared += covered;
	if (!entry->of_client ||
	    (value_ok(&share->load) && (!share->obstacle || share->obstacle >= OBSTACLE_MIG)))
		tally->covered += covered;
	if (!entry->of_client)
		add_throttling(&tally->throttled, entry->row, covered);
	return step->is_gap ? 0 : length;
}

struct value tallies_energy(struct tally *const *tallies, size_t count, bool of_clients)
{
	enum value_state reason = VALUE_UNSUPPORTED;
	bool is_measured = false, is_free = false, took_time = false;
	double total = 0;

	for (size_t i = 0; i < count; i++) {
		const struct tally *tally = tallies[i];
		const struct energy_total *whole = &tally->tracked->energy;

		/* For clients, the coverage tells of such a GPU. */
		if (!whole->sources && !of_clients)
			return value_missing(whole->reason);
		total += tally->energy.total;
		is_measured |= tally->energy.sources != 0;
		is_free |= tally->is_free && whole->sources;
		took_time |= tally->length > 0;
		if (tally->reason || (tally->length > 0 && tally->shared == 0 && of_clients))
			reason = tally->reason ?: reason;
		else
			reason = reason ?: whole->reason;
	}
	return is_measured || (is_free && !took_time) ? value_rounded(total)
						      : value_missing(reason);
}

double tallies_covered(struct tally *const *tallies, size_t count, bool of_clients)
{
	double covered = 0, billed = 0;

	for (size_t i = 0; i < count; i++) {
		covered += (double)tallies[i]->covered;
		billed += tallies[i]->energy.sources ? (double)tallies[i]->shared : 0;
	}
	/* Where clients can have no energy at all, the coverage is that of their load. */
	return of_clients && billed > 0 ? billed : covered;
}

static int compare_runs(const void *left, const void *right)
{
	const size_t a = (*(struct tally *const *)left)->run->number;
	const size_t b = (*(struct tally *const *)right)->run->number;

	return (a > b) - (a < b);
}

/* By Newton's method, since libm would slow the start of every query. */
static double square_root(double number)
{
	double root = MAX(number, 1);

	for (int i = 0; i < 200 && number > 0; i++)
		root = (root + number / root) / 2;
	return number > 0 ? root : 0;
}

static void add_usage(struct over_runs *runs, struct tally *const *tallies, size_t count)
{
	for (size_t which = 0; which < USAGE_COUNT; which++) {
		struct value sum = value_number(0);

		for (size_t i = 0; i < count; i++) {
			const struct value peak =
				usage_peak(&tallies[i]->usage, GPU_CMD_MEM + which);

			value_add(&sum, &peak);
		}
		runs->usage[which] = value_max_supported(runs->usage[which], sum);
	}
}

struct over_runs tallies_over_runs(struct tally **tallies, size_t count, bool of_clients)
{
	struct over_runs runs = { .energy_mean = value_number(0) };
	double mean = 0, squares = 0;

	if (count > 1)
		qsort(tallies, count, sizeof(struct tally *), compare_runs);
	for (size_t first = 0, end = 0; first < count; first = end) {
		int64_t duration = 0;

		for (; end < count && tallies[end]->run == tallies[first]->run; end++)
			duration = MAX(duration, tallies[end]->length);

		const struct value energy =
			tallies_energy(tallies + first, end - first, of_clients);
		const double joules = (double)value_number_or(&energy, 0), offset = joules - mean;

		add_usage(&runs, tallies + first, end - first);
		if (!value_ok(&energy))
			runs.energy_mean = energy;
		if (__builtin_add_overflow(runs.duration, duration, &runs.duration))
			runs.duration = INT64_MAX;
		mean += offset / (double)++runs.count;
		squares += offset * (joules - mean);
	}
	runs.energy_stddev = runs.energy_mean;
	if (value_ok(&runs.energy_mean)) {
		runs.energy_mean = value_rounded(mean);
		runs.energy_stddev =
			runs.count > 1
				? value_rounded(square_root(squares / (double)(runs.count - 1)))
				: value_missing(VALUE_PENDING);
	}
	return runs;
}
