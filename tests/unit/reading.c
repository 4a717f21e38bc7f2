/* SPDX-License-Identifier: MIT */
#include "drivers/reading.h"

#include "unit.h"

static struct reading reading;

static void want(enum gpu_field field)
{
	struct field_set wanted = { 0 };

	field_set_add(&wanted, field);
	reading_start(&reading, &wanted, WANT_SOURCES);
}

static struct value got(enum gpu_field field)
{
	return reading_value(&reading, reading.cells, field);
}

TEST(the_first_value_stays_with_its_source)
{
	want(GPU_POWER);
	reading_fail(&reading, GPU_POWER, VALUE_INVALID, "best");
	reading_set(&reading, GPU_POWER, 0, "next");
	reading_set(&reading, GPU_POWER, WATT, "worst");
	assert_value(got(GPU_POWER), 0);
	assert_string_equal(reading_text(&reading, reading.cells[GPU_POWER].source), "next");
}

TEST(a_cause_is_not_hidden_by_a_source_that_is_absent)
{
	want(GPU_POWER);
	reading_fail(&reading, GPU_POWER, VALUE_DENIED, "");
	reading_fail(&reading, GPU_POWER, VALUE_UNSUPPORTED, "");
	assert_missing(got(GPU_POWER), VALUE_DENIED);
}

TEST(an_impossible_number_is_invalid_and_not_clamped)
{
	want(GPU_UTIL);
	reading_set(&reading, GPU_UTIL, 655 * PERCENT, "");
	assert_missing(got(GPU_UTIL), VALUE_INVALID);
}

TEST(the_hotspot_is_wanted_only_while_temp_has_no_sensor)
{
	want(GPU_TEMP);
	assert_true(reading_wants(&reading, GPU_TEMP_HOTSPOT));
	reading_fail(&reading, GPU_TEMP, VALUE_INVALID, "");
	assert_false(reading_wants(&reading, GPU_TEMP_HOTSPOT));
}

TEST(a_scribbled_reading_gives_no_wild_pointer)
{
	want(GPU_NAME);
	reading.cells[GPU_NAME] =
		(struct cell){ .number = 1 << 30, .state = VALUE_OK, .tried = true };
	assert_missing(got(GPU_NAME), VALUE_INVALID);
	reading.cells[GPU_NAME].state = 200;
	assert_missing(got(GPU_NAME), VALUE_INVALID);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_first_value_stays_with_its_source),
		cmocka_unit_test(a_cause_is_not_hidden_by_a_source_that_is_absent),
		cmocka_unit_test(an_impossible_number_is_invalid_and_not_clamped),
		cmocka_unit_test(the_hotspot_is_wanted_only_while_temp_has_no_sensor),
		cmocka_unit_test(a_scribbled_reading_gives_no_wild_pointer),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
