/* SPDX-License-Identifier: MIT */
#include "unit.h"

#include "top/client-list.h"
#include "util/clock.h"
#include "util/text.h"

#define NOON (INT64_C(1740830400) * SECOND)
#define INTERVAL (100 * MILLISECOND)

static struct top_state top;
static struct sample sample;
static struct canvas canvas;
static struct buffer shown;
static int64_t n_samples;

static void open_top(bool live)
{
	const struct retention retention = { INTERVAL, 6002, live };

	top = (struct top_state){ .has_clients = true };
	top.viewport = (struct viewport){ .grain = INTERVAL,
					  .memory = live ? 10 * MINUTE : 0,
					  .length = live ? MINUTE : VIEWPORT_WHOLE,
					  .follows = live };
	chart_init(&top.chart, NULL, &retention);
	gpu_history_init(&top.gpus, &top.chart, !live);
	client_list_init(&top.list, NULL, NULL);
	client_history_init(&top.history, &top.list.columns, NULL);
	top.history.retention = retention;
	sample_init(&sample);
	n_samples = 0;
}

static void close_top(void)
{
	sample_free(&sample);
	client_list_free(&top.list);
	client_history_free(&top.history);
	gpu_history_free(&top.gpus);
	chart_free(&top.chart);
}

static void start_sample(int n_gpus, int load)
{
	const int64_t elapsed = n_samples++ * INTERVAL;

	sample_reset(&sample,
		     &(struct stamp){ .time = NOON + elapsed, .elapsed = elapsed, .host = "node" });
	for (int i = 0; i < n_gpus; i++) {
		struct value *row = table_add_row(&sample.gpus);

		row[GPU_INDEX] = value_number(i);
		row[GPU_DRIVER] = value_text("amdgpu");
		row[GPU_UTIL] = load < 0 ? value_missing(VALUE_LOST) : value_number(load * PERCENT);
		row[GPU_FREQ] = value_number(load * MEGAHERTZ);
		row[GPU_THROTTLE] = value_text(load > 90 ? "power" : "none");
	}
}

static void add_client(int pid, const char *command, int load)
{
	struct value *row = table_add_row(&sample.clients);

	row[GPU_INDEX] = value_number(0);
	row[CLIENT_PID] = value_number(pid);
	row[CLIENT_COMMAND] = value_text(command);
	row[CLIENT_UTIL] = load < 0 ? value_missing(VALUE_PENDING) : value_number(load * PERCENT);
}

static void end_sample(void)
{
	chart_add(&top.chart, &sample, &(struct segment){ .number = 1, .interval = INTERVAL });
	gpu_history_add(&top.gpus, &sample, &top.chart);
	client_history_add(&top.history, &sample, &top.chart);
}

static void add_samples(int count, int load)
{
	for (int i = 0; i < count; i++) {
		start_sample(1, load);
		end_sample();
	}
}

static const char *draw_at(int width, int height)
{
	canvas_reset(&canvas, width, height);
	top_draw(&top, &canvas, NULL);
	buffer_truncate(&shown, 0);
	canvas_print(&canvas, false, &shown);
	return buffer_text(&shown);
}

static const char *after_keys(const char *keys)
{
	for (draw_at(80, 24); *keys; keys++) {
		top_press(&top, *keys);
		draw_at(80, 24);
	}
	return buffer_text(&shown);
}

static const char *place_of(const char *part)
{
	const char *place = strstr(shown.data, part);

	if (!place)
		fail_msg("no '%s' in\n%s", part, shown.data);
	return place;
}

TEST(test_a_spike_is_kept_for_ten_minutes_and_then_forgotten)
{
	open_top(true);
	add_samples(1, 88);
	add_samples(5900, 7);
	after_keys("");
	place_of("last 1m,");
	place_of("util  7 %\n");
	after_keys("0");
	place_of("util  7 %  mean 7 %  (7 to 88 %)");
	add_samples(110, 7);
	after_keys("");
	place_of("util  7 %\n");
	close_top();
}

TEST(test_a_paused_view_stands_still_while_sampling_goes_on)
{
	open_top(true);
	add_samples(200, 7);

	AUTO(freep) char *before = strdup(after_keys(" "));

	add_samples(200, 55);
	assert_string_equal(after_keys(""), before);
	after_keys(" ");
	place_of("util  55 %");
	close_top();
}

TEST(test_an_old_reading_does_not_stand_in_for_a_missing_one)
{
	open_top(true);
	add_samples(5, 7);
	add_samples(1, -1);
	after_keys("");
	place_of("util  lost");
	close_top();
}

TEST(test_scrolling_reaches_both_ends_of_a_recording)
{
	open_top(false);
	add_samples(1, 88);
	add_samples(3000, 7);
	add_samples(1, 2);
	after_keys("");
	place_of("util  2 to 88 %");
	after_keys("++");
	place_of("util  7 %");
	after_keys("hhhhhhhhhhhhhhhh");
	place_of("util  7 to 88 %");
	top_press(&top, PRESS_END);
	after_keys("");
	place_of("util  2 to 7 %");
	close_top();
}

TEST(test_clients_without_a_value_sort_last_in_either_direction)
{
	open_top(true);
	start_sample(1, 7);
	add_client(1, "fresh", -1);
	add_client(2, "light", 5);
	add_client(3, "heavy", 60);
	end_sample();
	after_keys("");
	assert_true(place_of("heavy") < place_of("light") && place_of("light") < place_of("fresh"));
	after_keys("r");
	assert_true(place_of("light") < place_of("heavy") && place_of("heavy") < place_of("fresh"));
	close_top();
}

TEST(test_a_reused_pid_does_not_inherit_the_charts_of_the_old_process)
{
	open_top(true);
	start_sample(1, 7);
	add_client(42, "old", 60);
	end_sample();
	after_keys("\n");
	add_samples(1, 7);
	start_sample(1, 7);
	add_client(42, "new", 5);
	end_sample();
	after_keys("");
	place_of("pid 42 (gone)");
	after_keys("\033\n");
	place_of("util  5 %\n");
	close_top();
}

TEST(test_a_paused_line_has_the_means_and_the_throttling_in_view)
{
	open_top(true);
	add_samples(100, 95);
	add_samples(100, 5);
	assert_null(strstr(after_keys(""), "throttled"));
	after_keys(" ");
	place_of(" 50% ■");
	place_of("was throttled: power");
	place_of("marks throttling");
	close_top();
}

TEST(test_every_layout_has_each_gpus_line_with_its_throttling)
{
	static const char *const layouts[] = { "", "\t", "c", "\n" };

	for (size_t i = 0; i < ARRAY_SIZE(layouts); i++) {
		int n_lines = 0;

		open_top(true);
		start_sample(8, 95);
		add_client(1, "train", 95);
		end_sample();
		top.shows_all = true;
		for (const char *at = after_keys(layouts[i]);
		     (at = strstr(at, "throttled: power\n")); at++)
			n_lines++;
		assert_int_equal(n_lines, 8);
		close_top();
	}
}

TEST(test_panels_line_up_though_one_gpu_is_throttled_and_lacks_a_field)
{
	open_top(true);
	start_sample(2, 7);
	table_row(&sample.gpus, 0)[GPU_THROTTLE] = value_text("thermal");
	table_row(&sample.gpus, 1)[GPU_POWER] = value_number(40 * WATT);
	end_sample();
	top.shows_all = true;
	after_keys("");
	place_of("GPU 0  power  no readings                GPU 1  power  40.00 W\n");
	place_of("GPU 0  freq  7 MHz  ▴ marks throttling   GPU 1  freq  7 MHz\n");
	close_top();
}

TEST(test_a_command_keeps_its_program_and_scrolls_to_its_end)
{
	open_top(true);
	start_sample(1, 7);
	add_client(
		1,
		"/opt/a/long/way/down/to/an/environment/bin/python train.py --model large --epochs 90 --batch-size 512 --seed=last",
		5);
	end_sample();
	assert_null(strstr(after_keys(""), "--seed=last"));
	place_of("  python train.py");
	place_of("LOAD ▾");
	after_keys(">>>>>>>>>>>>>>>>>>>>");
	place_of("512 --seed=last\n");
	after_keys("<<<<<<<<");
	place_of("  python train.py");
	close_top();
}

TEST(test_past_clients_take_bounded_memory)
{
	open_top(true);
	for (int pid = 2; pid < 1000; pid++) {
		start_sample(1, 7);
		add_client(1, "stays", 1);
		add_client(pid, "brief", 1);
		end_sample();
	}
	assert_in_range(top.history.n_clients, 2, 258);
	assert_non_null(client_history_find(&top.history, 1));
	close_top();
}

TEST(test_paging_reaches_every_one_of_many_gpus)
{
	bool seen[64] = { 0 };

	open_top(true);
	start_sample(64, 7);
	end_sample();
	top.shows_all = true;
	do {
		for (const char *at = after_keys("]"); (at = strstr(at, "GPU ")); at++)
			if (at[4] != ' ')
				seen[strtol(at + 4, NULL, 10)] = true;
	} while (top.page);
	assert_null(memchr(seen, false, sizeof(seen)));
	close_top();
}

/* The sanitizers judge this one too. */
TEST(test_any_keys_at_any_size_leave_some_history_in_view)
{
	static const int keys[] = { ' ',	   '+',
				    '+',	   '-',
				    '0',	   'a',
				    'f',	   '[',
				    ']',	   's',
				    'S',	   'r',
				    'c',	   '<',
				    '>',	   '>',
				    '?',	   '\t',
				    '\n',	   PRESS_ESCAPE,
				    PRESS_UP,	   PRESS_DOWN,
				    PRESS_LEFT,	   PRESS_RIGHT,
				    PRESS_PAGE_UP, PRESS_PAGE_DOWN,
				    PRESS_HOME,	   PRESS_END,
				    PRESS_BACK_TAB };
	unsigned int seed = 1;

	for (int round = 0; round < 12; round++) {
		open_top(round % 2);
		for (int i = 0; i < 300; i++) {
			start_sample(1 + round * round / 4, rand_r(&seed) % 102 - 1);
			for (int pid = rand_r(&seed) % 12; pid > 0; pid--)
				add_client(pid, "訓練 --épochs 3", rand_r(&seed) % 100);
			end_sample();
			draw_at(1 + rand_r(&seed) % 130, 1 + rand_r(&seed) % 40);
			assert_true(top.viewport.shown.from < top.chart.span.to);
			assert_true(top.viewport.shown.to > top.chart.span.from);
			assert_true(
				top_press(&top, keys[(size_t)rand_r(&seed) % ARRAY_SIZE(keys)]));
		}
		close_top();
	}
}

TEST(test_a_new_card_in_the_same_slot_has_its_own_charts_and_clients)
{
	static const char *const uuids[] = { "GPU-a", "GPU-b" };

	open_top(false);
	for (size_t i = 0; i < ARRAY_SIZE(uuids); i++) {
		start_sample(1, 10);
		table_row(&sample.gpus, 0)[GPU_UUID] = value_text(uuids[i]);
		add_client(7, "train", 10);
		end_sample();
	}
	assert_int_equal(top.chart.n_gpus, 2);
	assert_int_equal(top.history.n_clients, 2);
	assert_int_equal(top.history.clients[1].gpu, 1);
	close_top();
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_a_spike_is_kept_for_ten_minutes_and_then_forgotten),
		cmocka_unit_test(test_a_paused_view_stands_still_while_sampling_goes_on),
		cmocka_unit_test(test_an_old_reading_does_not_stand_in_for_a_missing_one),
		cmocka_unit_test(test_scrolling_reaches_both_ends_of_a_recording),
		cmocka_unit_test(test_clients_without_a_value_sort_last_in_either_direction),
		cmocka_unit_test(test_a_reused_pid_does_not_inherit_the_charts_of_the_old_process),
		cmocka_unit_test(test_a_paused_line_has_the_means_and_the_throttling_in_view),
		cmocka_unit_test(test_every_layout_has_each_gpus_line_with_its_throttling),
		cmocka_unit_test(test_panels_line_up_though_one_gpu_is_throttled_and_lacks_a_field),
		cmocka_unit_test(test_a_command_keeps_its_program_and_scrolls_to_its_end),
		cmocka_unit_test(test_past_clients_take_bounded_memory),
		cmocka_unit_test(test_paging_reaches_every_one_of_many_gpus),
		cmocka_unit_test(test_any_keys_at_any_size_leave_some_history_in_view),
		cmocka_unit_test(test_a_new_card_in_the_same_slot_has_its_own_charts_and_clients),
	};

	return cmocka_run_group_tests_name("top", tests, NULL, NULL);
}
