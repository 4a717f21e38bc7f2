/* SPDX-License-Identifier: MIT */
/* Rates and sums over successive scans, each a second after the last. */
#include "live/clients/accounting.h"

#include "live/clients/gpu-totals.h"
#include "unit.h"
#include "util/alloc.h"
#include "util/clock.h"
#include "util/text.h"

static struct gpu_entry entry;
static const struct gpu_list gpu_list = { .entries = &entry, .n_entries = 1 };
static struct accounting accounting;
static struct scanned_process holders[4];
static struct gpu_fd gpu_fds[4];
static size_t n_clients;
static int64_t now;

static int set_up(UNUSED void **state)
{
	entry = (struct gpu_entry){ .gpu = GPU_UNKNOWN, .present = true, .selected = true };
	entry.gpu.render = 128;
	text_copy(entry.gpu.driver, sizeof(entry.gpu.driver), "i915");
	return 0;
}

static int tear_down(UNUSED void **state)
{
	accounting_free(&accounting);
	free(entry.clients);
	accounting = (struct accounting){ 0 };
	return 0;
}

/* In order of pid. */
static struct scanned_process *client(pid_t pid, int id, const char *lines)
{
	AUTO(freep) char *text = xasprintf("drm-client-id: %d\n%s", id, lines);
	const size_t i = n_clients++;

	gpu_fds[i] = (struct gpu_fd){ .descriptor.node = { NODE_RENDER, 128 },
				      .state = VALUE_OK,
				      .time = now };
	fdinfo_parse(text, &gpu_fds[i].info);
	holders[i] = (struct scanned_process){
		.pid = pid, .access = VALUE_OK, .first_gpu_fd = i, .n_gpu_fds = 1, .time = now
	};
	return &holders[i];
}

static void count(void)
{
	accounting.state = VALUE_OK;
	accounting.result = (struct scan_result){ .holders = holders,
						  .n_holders = n_clients,
						  .gpu_fds = gpu_fds,
						  .n_gpu_fds = n_clients };
	gpu_clients_update(&entry);
	entry.clients->scanned = true;
	accounting_count(&accounting, &gpu_list, false);
	n_clients = 0;
	now += SECOND;
}

static struct value load_of(enum gpu_field field)
{
	return load_busiest(&accounting.clients[0].load, load_classes(field));
}

/* The load of a sole client, once it shows LINES. */
static struct value then(const char *lines)
{
	client(900, 7, lines);
	count();
	return load_of(GPU_UTIL);
}

/* What the GPU's row has for util, where its driver left it as FROM_DRIVER. */
static struct value total(struct value from_driver)
{
	AUTO(table_free) struct table gpus = { .schema = gpu_schema() };
	struct field_set wanted = { 0 };

	field_set_add(&wanted, GPU_UTIL);
	table_add_row(&gpus)[GPU_UTIL] = from_driver;
	gpu_totals_fill(&accounting, &wanted, false, &gpus);
	return table_row(&gpus, 0)[GPU_UTIL];
}

TEST(test_busy_time_that_steps_back_counts_from_its_highest)
{
	assert_missing(then("drm-engine-render: 5000000000 ns"), VALUE_PENDING);
	assert_value(then("drm-engine-render: 4900000000 ns"), 0);
	assert_value(then("drm-engine-render: 5400000000 ns"), 40 * PERCENT);
}

TEST(test_capacity_divides_the_load_of_its_class)
{
	then("drm-engine-capacity-video: 2\ndrm-engine-video: 0 ns\ndrm-engine-render: 0 ns");
	then("drm-engine-capacity-video: 2\ndrm-engine-video: 1000000000 ns\ndrm-engine-render: 300000000 ns");
	assert_value(load_of(GPU_UTIL_VIDEO), 50 * PERCENT);
	assert_value(load_of(GPU_UTIL_RENDER), 30 * PERCENT);
	assert_missing(load_of(GPU_UTIL_DECODE), VALUE_UNSUPPORTED);
}

TEST(test_capacity_of_zero_stands_for_one)
{
	then("drm-engine-capacity-video: 0\ndrm-engine-video: 0 ns");
	assert_value(then("drm-engine-capacity-video: 0\ndrm-engine-video: 250000000 ns"),
		     25 * PERCENT);
}

TEST(test_cycles_wait_for_their_total_to_advance)
{
	then("drm-cycles-rcs: 100\ndrm-total-cycles-rcs: 1000");
	assert_missing(then("drm-cycles-rcs: 200\ndrm-total-cycles-rcs: 1000"), VALUE_PENDING);
	assert_value(then("drm-cycles-rcs: 600\ndrm-total-cycles-rcs: 2000"), 50 * PERCENT);
}

TEST(test_cycles_start_anew_when_their_total_is_reset)
{
	then("drm-cycles-rcs: 900\ndrm-total-cycles-rcs: 1000");
	assert_missing(then("drm-cycles-rcs: 0\ndrm-total-cycles-rcs: 10"), VALUE_INVALID);
	assert_value(then("drm-cycles-rcs: 10\ndrm-total-cycles-rcs: 110"), 10 * PERCENT);
}

TEST(test_cycles_with_no_total_are_measured_against_the_peak_clock)
{
	then("drm-cycles-gpu: 0\ndrm-maxfreq-gpu: 800 MHz");
	assert_value(then("drm-cycles-gpu: 200000000\ndrm-maxfreq-gpu: 800 MHz"), 25 * PERCENT);
}

TEST(test_amdgpu_counts_the_first_use_of_an_engine_from_zero)
{
	then("drm-driver: amdgpu");
	assert_value(then("drm-driver: amdgpu\ndrm-engine-dec: 200000000 ns"), 20 * PERCENT);
	assert_value(load_of(GPU_UTIL_DECODE), 20 * PERCENT);
	assert_value(load_of(GPU_UTIL_ENCODE), 0);
}

TEST(test_counters_that_are_switched_on_do_not_spike)
{
	assert_missing(then("drm-driver: panfrost"), VALUE_UNSUPPORTED);
	assert_missing(then("drm-driver: panfrost\ndrm-engine-fragment: 9000000000 ns"),
		       VALUE_PENDING);
}

TEST(test_engines_of_one_class_give_the_busiest_and_not_a_sum)
{
	then("drm-engine-fragment: 0 ns\ndrm-engine-vertex-tiler: 0 ns");
	assert_value(
		then("drm-engine-fragment: 600000000 ns\ndrm-engine-vertex-tiler: 300000000 ns"),
		60 * PERCENT);
}

TEST(test_no_rate_spans_a_gap_a_rebind_or_a_new_owner)
{
	then("drm-engine-render: 0 ns");
	count();
	assert_missing(then("drm-engine-render: 1 ns"), VALUE_PENDING);
	entry.generation++;
	assert_missing(then("drm-engine-render: 2 ns"), VALUE_PENDING);
	client(900, 7, "drm-engine-render: 900000000 ns")->stat.start = 5000;
	count();
	assert_missing(load_of(GPU_UTIL), VALUE_PENDING);
}

TEST(test_total_is_the_busiest_class_over_clients_counted_once)
{
	const char *const idle = "drm-engine-render: 0 ns\ndrm-engine-copy: 0 ns";

	client(900, 7, idle);
	client(901, 7, idle);
	client(902, 8, idle);
	count();
	assert_missing(total(value_missing(VALUE_UNSUPPORTED)), VALUE_PENDING);
	client(900, 7, "drm-engine-render: 300000000 ns\ndrm-engine-copy: 0 ns");
	client(901, 7, "drm-engine-render: 300000000 ns\ndrm-engine-copy: 0 ns");
	client(902, 8, "drm-engine-render: 200000000 ns\ndrm-engine-copy: 400000000 ns");
	count();
	assert_value(total(value_missing(VALUE_DENIED)), 50 * PERCENT);
	assert_value(total(value_number(7)), 7);
	assert_missing(total(value_missing(VALUE_INVALID)), VALUE_INVALID);
}

TEST(test_total_does_not_jump_when_clients_come_and_go)
{
	client(900, 7, "drm-engine-render: 0 ns");
	client(901, 8, "drm-engine-render: 70000000000 ns");
	count();
	client(900, 7, "drm-engine-render: 100000000 ns");
	client(902, 9, "drm-engine-render: 90000000000 ns");
	count();
	assert_value(total(value_missing(VALUE_UNSUPPORTED)), 10 * PERCENT);
}

TEST(test_total_never_passes_all_of_the_time)
{
	client(900, 7, "drm-engine-render: 0 ns");
	client(901, 8, "drm-engine-render: 0 ns");
	count();
	client(900, 7, "drm-engine-render: 800000000 ns");
	client(901, 8, "drm-engine-render: 18446744073709551615 ns");
	count();
	assert_value(total(value_missing(VALUE_UNSUPPORTED)), 100 * PERCENT);
}

TEST(test_total_stays_as_the_driver_left_it_with_no_counter_in_sight)
{
	then("drm-driver: amdgpu\ndrm-memory-vram: 4 KiB");
	assert_missing(total(value_missing(VALUE_DENIED)), VALUE_DENIED);
	count();
	assert_missing(total(value_missing(VALUE_UNSUPPORTED)), VALUE_UNSUPPORTED);
}

TEST(test_cpu_share_starts_anew_for_a_reused_pid)
{
	client(900, 7, "")->cpu_time = value_number(SECOND);
	count();
	client(900, 7, "")->cpu_time = value_number(SECOND + SECOND / 4);
	count();
	assert_value(client_cpu(&accounting, &accounting.clients[0]), 25 * PERCENT);

	struct scanned_process *successor = client(900, 8, "");
	successor->cpu_time = value_number(2 * SECOND);
	successor->stat.start = 5000;
	count();
	assert_missing(client_cpu(&accounting, &accounting.clients[0]), VALUE_PENDING);
}

#define ACCOUNTING_TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
	const struct CMUnitTest tests[] = {
		ACCOUNTING_TEST(test_busy_time_that_steps_back_counts_from_its_highest),
		ACCOUNTING_TEST(test_capacity_divides_the_load_of_its_class),
		ACCOUNTING_TEST(test_capacity_of_zero_stands_for_one),
		ACCOUNTING_TEST(test_cycles_wait_for_their_total_to_advance),
		ACCOUNTING_TEST(test_cycles_start_anew_when_their_total_is_reset),
		ACCOUNTING_TEST(test_cycles_with_no_total_are_measured_against_the_peak_clock),
		ACCOUNTING_TEST(test_amdgpu_counts_the_first_use_of_an_engine_from_zero),
		ACCOUNTING_TEST(test_counters_that_are_switched_on_do_not_spike),
		ACCOUNTING_TEST(test_engines_of_one_class_give_the_busiest_and_not_a_sum),
		ACCOUNTING_TEST(test_no_rate_spans_a_gap_a_rebind_or_a_new_owner),
		ACCOUNTING_TEST(test_total_is_the_busiest_class_over_clients_counted_once),
		ACCOUNTING_TEST(test_total_does_not_jump_when_clients_come_and_go),
		ACCOUNTING_TEST(test_total_never_passes_all_of_the_time),
		ACCOUNTING_TEST(test_total_stays_as_the_driver_left_it_with_no_counter_in_sight),
		ACCOUNTING_TEST(test_cpu_share_starts_anew_for_a_reused_pid),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
