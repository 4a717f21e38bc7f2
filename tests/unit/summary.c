/* SPDX-License-Identifier: MIT */
/* The arithmetic of summaries. */
#include "stats/summary.h"

#include "stats/command-usage.h"
#include "stats/energy.h"
#include "stats/statistic.h"
#include "unit.h"
#include "util/clock.h"

struct weighted {
	int64_t number;
	int64_t weight;
};

static int compare_weighted(const void *left, const void *right)
{
	const struct weighted *a = left, *b = right;

	return (a->number > b->number) - (a->number < b->number);
}

static int64_t exact_p95(struct weighted *values, size_t count)
{
	int64_t total = 0, below = 0;
	size_t place = 0;

	qsort(values, count, sizeof(*values), compare_weighted);
	for (size_t i = 0; i < count; i++)
		total += values[i].weight;
	while ((below += values[place].weight) * 100 < total * 95)
		place++;
	return values[place].number;
}

TEST(percentile_is_within_one_percent_at_any_scale_and_sign)
{
	unsigned int seed = 1;

	for (int round = 0; round < 500; round++) {
		const size_t count = 1 + rand_r(&seed) % 300;
		const int64_t scale = INT64_C(1) << (round % 40), offset = round % 3 * 60000;
		AUTO(statistic_free) struct statistic statistic = { 0 };
		struct weighted values[300];

		for (size_t i = 0; i < count; i++) {
			values[i].number = (rand_r(&seed) % 100000 - offset) * scale / 1024;
			values[i].weight = 1 + rand_r(&seed) % 1000;

			const struct value value = value_number(values[i].number);
			statistic_add(&statistic, &value, values[i].weight, true);
		}

		const int64_t exact = exact_p95(values, count);
		assert_in_range(statistic_percentile(&statistic, 95).number - exact, 0,
				llabs(exact) / 125);
		assert_value(statistic_min(&statistic), values[0].number);
		assert_value(statistic_max(&statistic), values[count - 1].number);
	}
}

TEST(extreme_values_have_buckets_too)
{
	const struct value least = value_number(INT64_MIN), most = value_number(INT64_MAX);
	AUTO(statistic_free) struct statistic statistic = { 0 };

	statistic_add(&statistic, &least, 1, true);
	statistic_add(&statistic, &most, 1, true);
	assert_value(statistic_percentile(&statistic, 50), INT64_MIN);
	assert_value(statistic_percentile(&statistic, 95), INT64_MAX);
}

/* COUNTER is in joules, with a reading every STEP and -1 for none. The power is always 100 W. */
#define assert_energy(step, joules, from, ...)                               \
	check_energy_total(step, joules, from, (const int[]){ __VA_ARGS__ }, \
			   ARRAY_SIZE(((const int[]){ __VA_ARGS__ })))

static void check_energy_total(int64_t step, int64_t joules, unsigned int sources,
			       const int *counter, size_t count)
{
	const struct value power = value_number(100 * WATT);
	struct energy_total energy = { 0 };

	for (size_t i = 0; i < count; i++) {
		const struct value reading = counter[i] < 0 ? value_missing(VALUE_INVALID)
							    : value_number(counter[i] * JOULE);

		energy_total_add(&energy, &reading, &power, i ? step : 0);
	}
	energy_total_finish(&energy);
	assert_value(value_rounded(energy.total), joules * JOULE);
	assert_int_equal(energy.sources, sources);
	assert_int_equal(energy.left_out, 0);
}

TEST(counter_that_ticks_slower_than_the_samples_is_not_counted_twice)
{
	assert_energy(10 * MILLISECOND, 9, FROM_COUNTER, 0, 0, 3, 3, 3, 6, 6, 6, 9, 9);
}

TEST(counter_that_sticks_for_a_while_is_replaced_unless_it_catches_up)
{
	assert_energy(SECOND, 500, FROM_COUNTER | FROM_POWER, 0, 100, 100, 100, 200, 300);
	assert_energy(SECOND, 505, FROM_COUNTER, 0, 100, 100, 100, 405, 505);
	assert_energy(SECOND, 300, FROM_COUNTER | FROM_POWER, 0, 100, 100, 100);
}

TEST(counter_that_falls_jumps_or_fails_is_replaced_for_that_step)
{
	assert_energy(SECOND, 280, FROM_COUNTER | FROM_POWER, 900, 990, 5, 95);
	assert_energy(SECOND, 280, FROM_COUNTER | FROM_POWER, 0, 90, 9000000, 9000090);
	assert_energy(SECOND, 380, FROM_COUNTER | FROM_POWER, 0, 90, -1, 270, 360);
}

struct user {
	int pid;
	int gpu;
	int64_t memory;
	enum client_field flag;
};

static void add_users(struct command_usage *usage, struct usage_peaks *peaks,
		      enum value_state listing, const struct user *users, size_t count)
{
	AUTO(sample_free) struct sample sample;

	sample_init(&sample);

	struct value *gpu = table_add_row(&sample.gpus);
	gpu[GPU_INDEX] = value_number(0);
	gpu[GPU_CLIENTS].state = listing;
	for (size_t i = 0; i < count; i++) {
		struct value *row = table_add_row(&sample.clients);

		row[GPU_INDEX] = value_number(users[i].gpu);
		row[CLIENT_PID] = value_number(users[i].pid);
		row[CLIENT_MEM_USED] = value_number(users[i].memory);
		row[users[i].flag] = value_number(1);
	}
	command_usage_fill(usage, &sample);
	usage_peaks_add(peaks, gpu);
}

TEST(command_has_the_peak_of_its_trees_sum_and_others_count_once)
{
	static const struct user users[] = {
		{ 1, 0, 40, CLIENT_CHOSEN },  { 2, 0, 900, CLIENT_COMPUTES },
		{ 3, 0, 30, CLIENT_CHOSEN },  { 3, 1, 500, CLIENT_CHOSEN },
		{ 4, 1, 1, CLIENT_COMPUTES },
	};
	AUTO(command_usage_free) struct command_usage usage = { 0 };
	struct usage_peaks peaks = { 0 };

	add_users(&usage, &peaks, VALUE_OK, users, 2);
	add_users(&usage, &peaks, VALUE_OK, users, ARRAY_SIZE(users));
	add_users(&usage, &peaks, VALUE_OK, users, 0);
	assert_value(usage_peak(&peaks, GPU_CMD_MEM), 70);
	assert_value(usage_peak(&peaks, GPU_CMD_OTHERS), 1);

	add_users(&usage, &peaks, VALUE_DENIED, users, 1);
	assert_value(usage_peak(&peaks, GPU_CMD_MEM), 70);
	assert_missing(usage_peak(&peaks, GPU_CMD_OTHERS), VALUE_DENIED);
}

TEST(command_has_no_memory_only_where_that_could_be_seen)
{
	static const struct user foreign = { 56752, 0, 1024, CLIENT_FOREIGN };
	AUTO(command_usage_free) struct command_usage usage = { 0 };
	struct usage_peaks peaks = { 0 };

	add_users(&usage, &peaks, VALUE_TIMEOUT, NULL, 0);
	assert_missing(usage_peak(&peaks, GPU_CMD_MEM), VALUE_TIMEOUT);
	add_users(&usage, &peaks, VALUE_OK, NULL, 0);
	assert_value(usage_peak(&peaks, GPU_CMD_MEM), 0);
	add_users(&usage, &peaks, VALUE_OK, &foreign, 1);
	assert_missing(usage_peak(&peaks, GPU_CMD_MEM), VALUE_DENIED);
}

TEST(every_summary_field_has_a_name_of_its_own)
{
	const struct schema *schema = summary_schema();

	for (size_t id = 0; id < schema->n_fields; id++)
		if (!(schema->fields[id].flags & INTERNAL))
			assert_int_equal(schema_find(schema, schema->fields[id].name), id);
}

TEST(summary_fields_fit_a_field_set)
{
	assert_in_range(summary_schema()->n_fields, 1, FIELD_SET_LIMIT);
}

static const struct field *summary_field(const char *name)
{
	return &summary_schema()->fields[schema_require(summary_schema(), name)];
}

TEST(summary_field_is_compared_and_added_as_its_source_is)
{
	assert_true(field_adds_up(summary_field("power.peak")));
	assert_false(field_adds_up(summary_field("fan.rpm.peak")));
	assert_false(field_adds_up(summary_field("mem.percent.mean")));
	assert_false(field_adds_up(summary_field("coverage")));
	assert_true(summary_field("uuid")->flags & ANY_CASE);
	assert_true(summary_field("job")->flags & NUMBERED);
	assert_true(field_has_word(summary_field("type"), "discrete"));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(percentile_is_within_one_percent_at_any_scale_and_sign),
		cmocka_unit_test(extreme_values_have_buckets_too),
		cmocka_unit_test(counter_that_ticks_slower_than_the_samples_is_not_counted_twice),
		cmocka_unit_test(counter_that_sticks_for_a_while_is_replaced_unless_it_catches_up),
		cmocka_unit_test(counter_that_falls_jumps_or_fails_is_replaced_for_that_step),
		cmocka_unit_test(command_has_the_peak_of_its_trees_sum_and_others_count_once),
		cmocka_unit_test(command_has_no_memory_only_where_that_could_be_seen),
		cmocka_unit_test(every_summary_field_has_a_name_of_its_own),
		cmocka_unit_test(summary_fields_fit_a_field_set),
		cmocka_unit_test(summary_field_is_compared_and_added_as_its_source_is),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
