/* SPDX-License-Identifier: MIT */
/* Intel's rates, sample by sample, on a clock that the test winds. */
#include <ftw.h>
#include <sys/stat.h>

#include "drivers/driver.h"
#include "linux/sysroot.h"
#include "unit.h"
#include "util/alloc.h"
#include "util/clock.h"
#include "util/text.h"

#define GPU "/sys/devices/gpu"
#define HWMON GPU "/hwmon/hwmon4"
#define XE_GT GPU "/tile0/gt0"
#define I915_GT GPU "/drm/card0/gt/gt0"
#define ZONE "/sys/class/powercap/intel-rapl:0"
#define UNCORE ZONE ":1"

static char root[PATH_SIZE];
static int64_t now;
static const struct driver *driver;
static struct device device;
static struct reading reading;

int64_t __wrap_clock_monotonic(void);
int64_t __wrap_clock_monotonic(void)
{
	return now;
}

static void put_text(const char *name, const char *text)
{
	char path[PATH_SIZE];

	path_format(path, "%s%s", root, name);
	for (char *slash = path; (slash = strchr(slash + 1, '/')); *slash = '/') {
		*slash = '\0';
		mkdir(path, 0755);
	}

	AUTO(fclosep) FILE *file = fopen(path, "we");

	assert_non_null(file);
	fprintf(file, "%s\n", text);
}

static void put(const char *name, long long number)
{
	put_text(name, PATHF("%lld", number));
}

static void plug_in(const struct driver *chosen, uint8_t bus)
{
	driver = chosen;
	device = (struct device){ .gpu = GPU_UNKNOWN, .data = xcalloc(1, driver->data_size) };
	device.gpu.card = 0;
	device.gpu.address = (struct pci_address){ .bus = bus, .device = bus ? 0 : 2 };
	text_copy(device.gpu.path, sizeof(device.gpu.path), GPU);
	text_copy(device.gpu.driver, sizeof(device.gpu.driver), driver->name);
	put(GPU "/vendor", VENDOR_INTEL);
	if (bus)
		put_text(HWMON "/name", driver->name);
}

static struct value got(enum gpu_field field)
{
	return reading_value(&reading, reading.cells, field);
}

/* Writes NUMBER to FILE, and samples every field after DELAY. */
static struct value after(int64_t delay, const char *file, long long number, enum gpu_field field)
{
	struct field_set wanted = { 0 };

	for (size_t id = GPU_UTIL; id <= GPU_THROTTLE_DETAIL; id++)
		field_set_add(&wanted, id);
	put(file, number);
	now += delay;
	device_next_sample(&device, false);
	reading_start(&reading, &wanted, 0);
	driver->read(&device, &reading);
	return got(field);
}

static struct value power_after(int64_t delay, long long energy)
{
	return after(delay, HWMON "/energy1_input", energy, GPU_POWER);
}

TEST(test_power_is_the_growth_of_energy)
{
	plug_in(&xe_driver, 3);
	assert_missing(power_after(0, 0), VALUE_PENDING);
	assert_value(power_after(SECOND, 206 * JOULE), 206 * WATT);
	assert_value(power_after(100 * MILLISECOND, 216 * JOULE), 100 * WATT);
	assert_value(got(GPU_ENERGY), 216 * JOULE);
}

TEST(test_energy_that_falls_is_no_spike)
{
	plug_in(&xe_driver, 3);
	power_after(0, 22000000000000);
	assert_missing(power_after(SECOND, 200000000), VALUE_INVALID);
	assert_value(power_after(SECOND, 235000000), 35 * WATT);
}

TEST(test_slowly_updated_energy_is_spread_over_its_whole_span)
{
	plug_in(&i915_driver, 3);
	power_after(0, JOULE);
	assert_missing(power_after(10 * MILLISECOND, JOULE), VALUE_INVALID);
	assert_value(power_after(10 * MILLISECOND, 2 * JOULE), 50 * WATT);
}

TEST(test_no_rate_spans_a_stuck_counter)
{
	plug_in(&i915_driver, 3);
	power_after(0, JOULE);
	for (int i = 0; i < 4; i++)
		assert_missing(power_after(SECOND, JOULE), VALUE_INVALID);
	assert_missing(power_after(SECOND, 41 * JOULE), VALUE_PENDING);
	assert_value(power_after(SECOND, 81 * JOULE), 40 * WATT);
}

TEST(test_a_span_in_which_the_register_could_wrap_gives_no_power)
{
	plug_in(&i915_driver, 3);
	put(HWMON "/power1_max", 55 * WATT);
	power_after(0, JOULE);
	assert_value(power_after(10 * MINUTE, 12001 * JOULE), 20 * WATT);
	assert_missing(power_after(2 * HOUR, 20000 * JOULE), VALUE_INVALID);
}

TEST(test_power_energy_and_limit_are_the_card)
{
	plug_in(&xe_driver, 3);
	put_text(HWMON "/energy1_label", "card");
	put_text(HWMON "/energy2_label", "pkg");
	put(HWMON "/power1_cap", 190 * WATT);
	put(HWMON "/power2_max", 160 * WATT);
	put(HWMON "/energy2_input", 500 * JOULE);
	power_after(0, 100 * JOULE);
	put(HWMON "/energy2_input", 620 * JOULE);
	assert_value(power_after(SECOND, 250 * JOULE), 150 * WATT);
	assert_value(got(GPU_POWER_PACKAGE), 150 * WATT);
	assert_value(got(GPU_POWER_CORE), 120 * WATT);
	assert_value(got(GPU_ENERGY), 250 * JOULE);
	assert_value(got(GPU_POWER_LIMIT), 190 * WATT);
}

TEST(test_they_are_the_chip_where_the_card_is_not_measured)
{
	plug_in(&xe_driver, 3);
	put_text(HWMON "/energy1_label", "card");
	put(HWMON "/power1_cap", 190 * WATT);
	put(HWMON "/power2_max", 160 * WATT);
	put(HWMON "/energy2_input", 500 * JOULE);
	power_after(0, 0);
	put(HWMON "/energy2_input", 620 * JOULE);
	assert_value(power_after(SECOND, 0), 120 * WATT);
	assert_missing(got(GPU_POWER_PACKAGE), VALUE_UNSUPPORTED);
	assert_value(got(GPU_ENERGY), 620 * JOULE);
	assert_value(got(GPU_POWER_LIMIT), 160 * WATT);
}

static void add_powercap(void)
{
	put_text(ZONE "/name", "package-0");
	put_text(ZONE ":0/name", "core");
	put_text(UNCORE "/name", "uncore");
	put(ZONE "/energy_uj", 10 * JOULE);
	put(ZONE ":0/energy_uj", JOULE);
	put(UNCORE "/max_energy_range_uj", 1000 * JOULE);
}

TEST(test_rapl_is_carried_over_its_wrap)
{
	plug_in(&i915_driver, 0);
	add_powercap();
	assert_missing(after(0, UNCORE "/energy_uj", 998 * JOULE, GPU_POWER), VALUE_PENDING);
	put(ZONE "/energy_uj", 25 * JOULE);
	assert_value(after(SECOND, UNCORE "/energy_uj", 3 * JOULE, GPU_POWER), 5 * WATT);
	assert_value(got(GPU_POWER_CORE), 5 * WATT);
	assert_value(got(GPU_ENERGY), 1003 * JOULE);
	assert_value(got(GPU_POWER_PACKAGE), 15 * WATT);
}

TEST(test_an_idle_integrated_gpu_draws_nothing_but_its_package_does)
{
	plug_in(&xe_driver, 0);
	add_powercap();
	after(0, UNCORE "/energy_uj", 7 * JOULE, GPU_POWER);
	assert_value(after(SECOND, UNCORE "/energy_uj", 7 * JOULE, GPU_POWER), 0);
	assert_missing(got(GPU_POWER_PACKAGE), VALUE_INVALID);
}

TEST(test_a_rapl_zone_that_never_counts_is_unsupported)
{
	plug_in(&xe_driver, 0);
	add_powercap();
	after(0, UNCORE "/energy_uj", 0, GPU_POWER);
	assert_missing(after(SECOND, UNCORE "/energy_uj", 0, GPU_POWER), VALUE_UNSUPPORTED);
	assert_missing(got(GPU_ENERGY), VALUE_UNSUPPORTED);
}

static struct value util_after(int64_t delay, long long idle_ms)
{
	return after(delay,
		     driver == &xe_driver ? XE_GT "/gtidle/idle_residency_ms"
					  : I915_GT "/rc6_residency_ms",
		     idle_ms, GPU_UTIL);
}

TEST(test_util_is_the_time_out_of_idle)
{
	plug_in(&xe_driver, 3);
	assert_missing(util_after(0, 1000), VALUE_PENDING);
	assert_value(util_after(SECOND, 1750), 25 * PERCENT);
	assert_value(util_after(10 * MILLISECOND, 1761), 0);
	assert_missing(util_after(SECOND, 900000), VALUE_INVALID);
	assert_missing(util_after(SECOND, 5), VALUE_INVALID);
}

TEST(test_a_gt_that_never_idles_leaves_the_load_to_its_clients)
{
	plug_in(&xe_driver, 3);
	put(XE_GT "/freq0/rpn_freq", 400);
	put(XE_GT "/freq0/min_freq", 1200);
	put(XE_GT "/freq0/act_freq", 1200);
	util_after(0, 1000);
	assert_missing(util_after(SECOND, 1000), VALUE_UNSUPPORTED);
	assert_missing(reading.load_bound, VALUE_UNSUPPORTED);

	put(XE_GT "/freq0/act_freq", 2850);
	assert_missing(util_after(SECOND, 1000), VALUE_UNSUPPORTED);
	assert_value(reading.load_bound, 100 * PERCENT);
	assert_missing(util_after(SECOND, 1100), VALUE_UNSUPPORTED);
	assert_value(reading.load_bound, 90 * PERCENT);
	assert_value(util_after(10 * SECOND, 6100), 50 * PERCENT);
}

TEST(test_the_engines_of_an_idle_xe_need_no_look_at_its_clients)
{
	plug_in(&xe_driver, 3);
	put_text(XE_GT "/gtidle/idle_status", "gt-c6");
	util_after(0, 1000);
	assert_missing(got(GPU_UTIL_RENDER), VALUE_PENDING);
	assert_value(util_after(SECOND, 2000), 0);
	assert_value(got(GPU_UTIL_RENDER), 0);

	util_after(SECOND, 2500);
	assert_missing(got(GPU_UTIL_RENDER), VALUE_UNSUPPORTED);
	util_after(SECOND, 3500);
	assert_missing(got(GPU_UTIL_RENDER), VALUE_UNSUPPORTED);
	util_after(10 * SECOND, 13500);
	assert_value(got(GPU_UTIL_RENDER), 0);
}

TEST(test_util_is_the_busier_gt)
{
	plug_in(&xe_driver, 3);
	put(GPU "/tile0/gt1/gtidle/idle_residency_ms", 1000);
	util_after(0, 1000);
	put(GPU "/tile0/gt1/gtidle/idle_residency_ms", 1400);
	assert_value(util_after(SECOND, 1900), 60 * PERCENT);
}

TEST(test_rc6_residency_wraps_at_32_bits)
{
	plug_in(&i915_driver, 3);
	util_after(0, UINT32_MAX - 99);
	assert_value(util_after(SECOND, 400), 50 * PERCENT);
}

TEST(test_residency_that_stands_still_on_an_idle_gpu_is_not_full_load)
{
	plug_in(&i915_driver, 3);
	put(I915_GT "/rps_act_freq_mhz", 0);
	util_after(0, 1000);
	assert_missing(util_after(SECOND, 1000), VALUE_INVALID);
}

TEST(test_without_rc6_there_is_no_util)
{
	plug_in(&i915_driver, 3);
	put(I915_GT "/rc6_enable", 0);
	assert_missing(util_after(0, 1000), VALUE_UNSUPPORTED);
}

TEST(test_the_first_fan_speed_is_stale)
{
	plug_in(&i915_driver, 3);
	assert_missing(after(0, HWMON "/fan1_input", 12, GPU_FAN_RPM), VALUE_PENDING);
	assert_value(after(SECOND, HWMON "/fan1_input", 1500, GPU_FAN_RPM), 1500);
}

TEST(test_a_fan_is_given_time_for_a_turn)
{
	plug_in(&i915_driver, 3);
	after(0, HWMON "/fan1_input", 1500, GPU_FAN_RPM);
	assert_missing(after(10 * MILLISECOND, HWMON "/fan1_input", 0, GPU_FAN_RPM), VALUE_PENDING);
	assert_value(after(90 * MILLISECOND, HWMON "/fan1_input", 1200, GPU_FAN_RPM), 1200);
}

TEST(test_no_rate_spans_a_sleep_between_two_samples)
{
	plug_in(&xe_driver, 3);
	device.may_sleep = true;
	put(GPU "/power/runtime_suspended_time", 700);
	put(XE_GT "/gtidle/idle_residency_ms", 1000);
	power_after(0, JOULE);

	put(GPU "/power/runtime_suspended_time", 8700);
	put(XE_GT "/gtidle/idle_residency_ms", 2900);
	assert_missing(power_after(10 * SECOND, 30000 * JOULE), VALUE_PENDING);
	assert_missing(got(GPU_UTIL), VALUE_PENDING);

	put(XE_GT "/gtidle/idle_residency_ms", 3800);
	assert_value(power_after(SECOND, 30020 * JOULE), 20 * WATT);
	assert_value(got(GPU_UTIL), 10 * PERCENT);
}

TEST(test_the_end_of_the_sleep_that_a_reading_broke_is_not_another)
{
	plug_in(&xe_driver, 3);
	device.may_sleep = true;
	put(GPU "/power/runtime_suspended_time", 700);
	power_after(0, JOULE);
	put(GPU "/power/runtime_suspended_time", 701);
	assert_value(power_after(100 * MILLISECOND, 3 * JOULE), 20 * WATT);
}

static int make_root(UNUSED void **state)
{
	path_format(root, "%s/gpuq-intel-XXXXXX", getenv("TMPDIR") ?: "/tmp");
	now = HOUR;
	/* Without dev it would be a copy, whose counters give no rates. */
	return mkdtemp(root) && mkdir(PATHF("%s/dev", root), 0700) == 0 ? sysroot_set(root) : -1;
}

static int remove_entry(const char *path, UNUSED const struct stat *status, UNUSED int type,
			UNUSED struct FTW *walk)
{
	return remove(path);
}

static int remove_root(UNUSED void **state)
{
	driver->close(&device);
	device_close_files(&device);
	free(device.data);
	return nftw(root, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
}

#define IN_ROOT(test) cmocka_unit_test_setup_teardown(test, make_root, remove_root)

int main(void)
{
	const struct CMUnitTest tests[] = {
		IN_ROOT(test_power_is_the_growth_of_energy),
		IN_ROOT(test_energy_that_falls_is_no_spike),
		IN_ROOT(test_slowly_updated_energy_is_spread_over_its_whole_span),
		IN_ROOT(test_no_rate_spans_a_stuck_counter),
		IN_ROOT(test_a_span_in_which_the_register_could_wrap_gives_no_power),
		IN_ROOT(test_power_energy_and_limit_are_the_card),
		IN_ROOT(test_they_are_the_chip_where_the_card_is_not_measured),
		IN_ROOT(test_rapl_is_carried_over_its_wrap),
		IN_ROOT(test_an_idle_integrated_gpu_draws_nothing_but_its_package_does),
		IN_ROOT(test_a_rapl_zone_that_never_counts_is_unsupported),
		IN_ROOT(test_util_is_the_time_out_of_idle),
		IN_ROOT(test_a_gt_that_never_idles_leaves_the_load_to_its_clients),
		IN_ROOT(test_the_engines_of_an_idle_xe_need_no_look_at_its_clients),
		IN_ROOT(test_util_is_the_busier_gt),
		IN_ROOT(test_rc6_residency_wraps_at_32_bits),
		IN_ROOT(test_residency_that_stands_still_on_an_idle_gpu_is_not_full_load),
		IN_ROOT(test_without_rc6_there_is_no_util),
		IN_ROOT(test_the_first_fan_speed_is_stale),
		IN_ROOT(test_a_fan_is_given_time_for_a_turn),
		IN_ROOT(test_no_rate_spans_a_sleep_between_two_samples),
		IN_ROOT(test_the_end_of_the_sleep_that_a_reading_broke_is_not_another),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
