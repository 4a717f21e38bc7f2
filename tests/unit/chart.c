/* SPDX-License-Identifier: MIT */
#include "unit.h"

#include <time.h>

#include "chart/plot.h"
#include "chart/ruler.h"
#include "util/clock.h"

#define NOON (INT64_C(1740830400) * SECOND) /* 2025-03-01 12:00 UTC */

static const struct retention by_second = { SECOND, 64, false };

static void assert_range(struct range range, int64_t low, int64_t high)
{
	assert_int_equal(range.low, low);
	assert_int_equal(range.high, high);
}

TEST(test_a_spike_and_a_dip_of_one_sample_survive_any_zoom)
{
	unsigned int seed = 1;

	for (int round = 0; round < 200; round++) {
		const int64_t n = 3 + rand_r(&seed) % 5000, step = 1 + rand_r(&seed) % SECOND;
		const int64_t spike = rand_r(&seed) % n,
			      dip = (spike + 1 + rand_r(&seed) % (n - 1)) % n;
		const size_t n_columns = 1 + (size_t)rand_r(&seed) % 300;
		struct series series = { .retention = { MILLISECOND,
							2 + (size_t)rand_r(&seed) % 500, false } };
		struct range columns[300], all = RANGE_EMPTY;

		for (int64_t i = 0; i < n; i++)
			series_add(
				&series,
				(struct reach){ NOON + MAX(i - 1, 0) * step, NOON + i * step, 1 },
				i == spike ? 99
				: i == dip ? -7
					   : 50);
		series_columns(&series, (struct time_range){ NOON, NOON + (n - 1) * step + 1 },
			       columns, n_columns);
		for (size_t i = 0; i < n_columns; i++) {
			assert_false(range_is_empty(columns[i]));
			all = range_join(all, columns[i]);
		}
		assert_range(all, -7, 99);
		assert_true(series.n_points <= series.retention.capacity);
		series_free(&series);
	}
}

TEST(test_a_gap_stays_empty_and_samples_may_come_out_of_order)
{
	struct series series = { .retention = by_second };
	struct range columns[3];

	series_add(&series, (struct reach){ 2500 * SECOND, 2500 * SECOND, 1 }, 3);
	series_add(&series, (struct reach){ 500 * SECOND, 500 * SECOND, 1 }, 1);
	series_columns(&series, (struct time_range){ 0, 3000 * SECOND }, columns, 3);
	assert_range(columns[0], 1, 1);
	assert_true(range_is_empty(columns[1]));
	assert_range(columns[2], 3, 3);
	series_free(&series);
}

TEST(test_a_series_that_forgets_keeps_its_newest_samples_exactly)
{
	struct series series = { .retention = { SECOND, 10, true } };
	const struct time_range ever = { 0, DAY };

	for (int64_t i = 1; i <= 25; i++)
		series_add(&series, (struct reach){ (i - 1) * SECOND, i * SECOND, 1 }, i);
	assert_range(series_range(&series, ever), 15, 25);
	assert_range(series_range(&series, (struct time_range){ 20 * SECOND, 21 * SECOND }), 20,
		     20);
	series_add(&series, (struct reach){ HOUR, HOUR, 1 }, 77);
	assert_range(series_range(&series, ever), 77, 77);
	series_free(&series);
}

/* The scale after one sample with these pairs of a field and its value; the first is drawn. */
static struct range scale_of(const int64_t *pairs)
{
	struct value row[GPU_FIELD_COUNT] = { 0 };
	struct panel panel;

	panel_init(&panel, gpu_schema(), (size_t)pairs[0], &by_second);
	for (; pairs[0]; pairs += 2)
		row[pairs[0]] = value_number(pairs[1]);
	panel_add(&panel, row, (struct reach){ 0 });

	const struct scale scale = panel_scale(&panel, (struct time_range){ 0, SECOND });

	panel_free(&panel);
	return (struct range){ scale.low, scale.high };
}

#define SCALE(...) scale_of((const int64_t[]){ __VA_ARGS__, 0 })

TEST(test_scales_hold_the_devices_limits_and_end_at_round_numbers)
{
	assert_range(SCALE(GPU_UTIL, 7 * PERCENT), 0, 100 * PERCENT);
	assert_range(SCALE(GPU_POWER, 41 * WATT, GPU_POWER_LIMIT, 289 * WATT), 0, 300 * WATT);
	assert_range(SCALE(GPU_MEM_USED, 1, GPU_MEM_TOTAL, 81559 * MEBIBYTE), 0, 81920 * MEBIBYTE);
	assert_range(SCALE(GPU_FREQ, 900 * MEGAHERTZ, GPU_FREQ_MIN, 510 * MEGAHERTZ, GPU_FREQ_MAX,
			   2475 * MEGAHERTZ),
		     500 * MEGAHERTZ, 2500 * MEGAHERTZ);
}

TEST(test_a_scale_grows_to_hold_a_reading_beyond_a_limit)
{
	assert_range(SCALE(GPU_POWER, 40 * WATT + 1, GPU_POWER_LIMIT, 35 * WATT), 0, 50 * WATT);
	assert_range(
		SCALE(GPU_FREQ, 0, GPU_FREQ_MIN, 900 * MEGAHERTZ, GPU_FREQ_REQ, 2800 * MEGAHERTZ),
		0, 3000 * MEGAHERTZ);
	assert_range(SCALE(GPU_TEMP, -5 * DEGREE), -25 * DEGREE, 100 * DEGREE);
}

TEST(test_a_scale_without_a_limit_ends_at_a_round_number)
{
	assert_range(SCALE(GPU_POWER, 341 * WATT), 0, 400 * WATT);
	assert_range(SCALE(GPU_POWER, 0, GPU_POWER_LIMIT, 0), 0, WATT);
	assert_range(SCALE(GPU_POWER, INT64_MAX), 0, INT64_MAX);
}

TEST(test_every_tick_is_round_whatever_the_limit)
{
	for (int64_t limit = 1; limit < INT64_MAX / 3; limit += limit / 7 + 1) {
		const struct scale scale = scale_around((struct range){ 0, limit }, UNIT_WATTS);
		int64_t step = scale_tick(scale, 1, scale.n_steps);

		assert_true(scale.high >= limit);
		if (limit > INT64_MAX / 16)
			continue;
		assert_int_equal(step % WATT, 0);
		while (step % 10 == 0)
			step /= 10;
		assert_true(step == 1 || step == 2 || step == 5 || step == 25);
	}
}

TEST(test_the_mean_weighs_time_and_survives_coarser_buckets)
{
	struct series series = { .retention = by_second };
	int64_t mean;

	series_add(&series, (struct reach){ 0, 1000 * SECOND, 1000 * SECOND }, 4000);
	for (int64_t i = 1000; i < 4000; i++)
		series_add(&series, (struct reach){ i * SECOND, (i + 1) * SECOND, SECOND },
			   i % 2 * 800);
	assert_true(series_mean(&series, (struct time_range){ 0, DAY }, &mean));
	assert_int_equal(mean, (4000 + 3 * 400) / 4);
	assert_false(series_mean(&series, (struct time_range){ DAY, 2 * DAY }, &mean));
	series_free(&series);
}

TEST(test_memory_follows_the_samples_and_not_the_time_between_them)
{
	struct series series = { .retention = { MILLISECOND, 32768, false } };

	for (int64_t i = 0; i < 10; i++)
		series_add(&series, (struct reach){ MAX(i - 1, 0) * HOUR, i * HOUR, 1 }, i);
	for (int64_t i = 10; i < 1000; i++)
		series_add(&series, (struct reach){ (i - 1) * HOUR, i * HOUR, 1 }, 50);
	assert_in_range(series.room, 10, 16);
	assert_range(series_range(&series, (struct time_range){ 99 * HOUR, 100 * HOUR }), 50, 50);
	series_free(&series);
}

/* Draws a load a second, of which -1 is missing, on two lines with a column of dots for each. */
static void assert_drawn(const int *loads, int n_loads, bool ascii, const char *expected)
{
	const struct box box = { 0, 0, PLOT_GUTTER + n_loads / 2, 2 };
	AUTO(canvas_free) struct canvas canvas = { .ascii = ascii };
	AUTO(buffer_free) struct buffer text = { 0 };
	struct value row[GPU_FIELD_COUNT] = { 0 };
	struct panel panel;

	panel_init(&panel, gpu_schema(), GPU_UTIL, &by_second);
	for (int i = 0; i < n_loads; i++) {
		row[GPU_UTIL] = loads[i] < 0 ? value_missing(VALUE_ASLEEP)
					     : value_number(loads[i] * PERCENT);
		panel_add(&panel, row, (struct reach){ MAX(i - 1, 0) * SECOND, i * SECOND, 1 });
	}
	canvas_reset(&canvas, box.width, box.height);
	plot_panel(&canvas, box, &panel, (struct time_range){ 0, n_loads * SECOND });
	canvas_print(&canvas, false, &text);
	assert_string_equal(text.data, expected);
	panel_free(&panel);
}

TEST(test_dots_join_into_a_line_that_breaks_at_a_missing_value)
{
	static const int loads[] = { 0, 0, 100, 100, -1, -1, 0, 0 };

	assert_drawn(loads, ARRAY_SIZE(loads), false, "   100┤ ⡏\n     0┤⣀⠇ ⣀\n");
	assert_drawn(loads, ARRAY_SIZE(loads), true, "   100+ |\n     0+_| _\n");
}

TEST(test_a_wide_character_is_never_cut_in_half)
{
	AUTO(canvas_free) struct canvas canvas = { 0 };
	AUTO(buffer_free) struct buffer text = { 0 };

	canvas_reset(&canvas, 6, 1);

	struct pen pen = pen_in(&canvas, (struct box){ 0, 0, 6, 1 }, 0);

	pen_write(&pen, INK_PLAIN, "a訓練中");
	canvas_print(&canvas, false, &text);
	assert_string_equal(text.data, "a訓練\n");
}

static void assert_marks(const char *zone, int64_t from, int64_t length, const char *expected)
{
	AUTO(buffer_free) struct buffer text = { 0 };
	struct ruler_mark mark;

	setenv("TZ", zone, 1);
	tzset();
	for (struct ruler ruler = ruler_start((struct time_range){ from, from + length }, 60, 1);
	     ruler_next(&ruler, &mark);)
		buffer_printf(&text, "%d=%s ", mark.x, mark.label);
	assert_string_equal(buffer_text(&text), expected);
}

TEST(test_time_marks_fall_on_round_local_times)
{
	assert_marks("UTC0", NOON, MINUTE, "0=12:00:00 15=12:00:15 30=12:00:30 45=12:00:45 ");
	assert_marks("UTC0", NOON, SECOND, "0=12:00:00.000 30=12:00:00.500 ");
	assert_marks("IST-5:30", NOON, 4 * HOUR, "7=18:00 22=19:00 37=20:00 52=21:00 ");
	assert_marks("IST-5:30", 0, MINUTE,
		     "0=0:00:00 10=0:00:10 20=0:00:20 30=0:00:30 40=0:00:40 50=0:00:50 ");
}

TEST(test_day_marks_stay_at_midnight_when_summer_time_starts)
{
	assert_marks("CET-1CEST,M3.5.0,M10.5.0/3", NOON + 27 * DAY, 4 * DAY,
		     "6=2025-03-29 21=2025-03-30 36=2025-03-31 51=2025-04-01 ");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_a_spike_and_a_dip_of_one_sample_survive_any_zoom),
		cmocka_unit_test(test_a_gap_stays_empty_and_samples_may_come_out_of_order),
		cmocka_unit_test(test_a_series_that_forgets_keeps_its_newest_samples_exactly),
		cmocka_unit_test(test_scales_hold_the_devices_limits_and_end_at_round_numbers),
		cmocka_unit_test(test_every_tick_is_round_whatever_the_limit),
		cmocka_unit_test(test_the_mean_weighs_time_and_survives_coarser_buckets),
		cmocka_unit_test(test_memory_follows_the_samples_and_not_the_time_between_them),
		cmocka_unit_test(test_a_scale_grows_to_hold_a_reading_beyond_a_limit),
		cmocka_unit_test(test_a_scale_without_a_limit_ends_at_a_round_number),
		cmocka_unit_test(test_dots_join_into_a_line_that_breaks_at_a_missing_value),
		cmocka_unit_test(test_a_wide_character_is_never_cut_in_half),
		cmocka_unit_test(test_time_marks_fall_on_round_local_times),
		cmocka_unit_test(test_day_marks_stay_at_midnight_when_summer_time_starts),
	};

	return cmocka_run_group_tests_name("chart", tests, NULL, NULL);
}
