/* SPDX-License-Identifier: MIT */
#include "model/unit.h"

#include "model/schema.h"
#include "model/value.h"
#include "unit.h"

static const char *shown(enum unit unit, int64_t number)
{
	static char text[NUMBER_SIZE];

	unit_format(text, unit_info(unit, false), number);
	return text;
}

TEST(each_unit_has_its_decimals)
{
	assert_string_equal(shown(UNIT_WATTS, 34 * WATT), "34.00");
	assert_string_equal(shown(UNIT_WATTS, 41045000), "41.05");
	assert_string_equal(shown(UNIT_JOULES, 1000), "0.001");
	assert_string_equal(shown(UNIT_VOLTS, 775), "0.775");
	assert_string_equal(shown(UNIT_PERCENT, 13725), "13.7");
	assert_string_equal(shown(UNIT_PERCENT, 99960), "100");
	assert_string_equal(shown(UNIT_HERTZ, 798500000), "799");
}

TEST(memory_in_use_is_never_zero)
{
	assert_string_equal(shown(UNIT_BYTES, 0), "0");
	assert_string_equal(shown(UNIT_BYTES, 1), "1");
	assert_string_equal(shown(UNIT_BYTES, MEBIBYTE), "1");
}

TEST(negative_and_extreme_numbers_keep_their_form)
{
	assert_string_equal(shown(UNIT_CELSIUS, -550), "-0.6");
	assert_string_equal(shown(UNIT_CELSIUS, -40), "0");
	assert_string_equal(shown(UNIT_NONE, INT64_MIN), "-9223372036854775808");
	assert_string_equal(shown(UNIT_JOULES, INT64_MAX), "9223372036854.776");
}

TEST(only_a_log_takes_a_capital_for_milli)
{
	assert_int_equal(unit_scale(UNIT_WATTS, "MW"), 0);
	assert_int_equal(unit_scale_in_log(UNIT_WATTS, "MW"), WATT / 1000);
	assert_int_equal(unit_scale_in_log(UNIT_JOULES, "MJ"), 1000000 * JOULE);
	assert_int_equal(unit_scale_in_log(UNIT_JOULES, "mj"), JOULE / 1000);
	assert_int_equal(unit_scale_in_log(UNIT_BYTES, "Bytes"), 1);
	assert_int_equal(unit_scale_in_log(UNIT_BYTES, "W"), 0);
}

TEST(only_a_sum_may_exceed_what_one_gpu_can_read)
{
	const struct field *fields = gpu_schema()->fields;

	assert_false(unit_is_possible(&fields[GPU_POWER], 5000 * WATT, 1));
	assert_true(unit_is_possible(&fields[GPU_POWER], 5000 * WATT, 8));
	assert_false(unit_is_possible(&fields[GPU_FREQ], 65535 * MEGAHERTZ, 8));
	assert_false(unit_is_possible(&fields[GPU_MEM_PERCENT], 101 * PERCENT, 8));
	assert_false(unit_is_possible(&fields[GPU_ENERGY], -1, 8));
	assert_true(unit_is_possible(&fields[GPU_FAN], 120 * PERCENT, 1));
	assert_false(unit_is_possible(&fields[GPU_TEMP], 255 * DEGREE, 1));
	assert_true(unit_is_possible_in_log(&fields[GPU_TEMP], 255 * DEGREE, 1));
}

TEST(the_three_maxima_skip_different_missing_values)
{
	const struct value five = value_number(5), absent = value_missing(VALUE_UNSUPPORTED);
	const struct value pending = value_missing(VALUE_PENDING);

	assert_int_equal(value_max(five, absent).state, VALUE_UNSUPPORTED);
	assert_int_equal(value_max_supported(absent, five).number, 5);
	assert_int_equal(value_max_supported(five, pending).state, VALUE_PENDING);
	assert_int_equal(value_max_measured(pending, five).number, 5);
	assert_int_equal(value_max_measured(pending, absent).state, VALUE_PENDING);
	assert_int_equal(value_max_measured(five, value_missing(VALUE_DENIED)).state, VALUE_DENIED);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(each_unit_has_its_decimals),
		cmocka_unit_test(memory_in_use_is_never_zero),
		cmocka_unit_test(negative_and_extreme_numbers_keep_their_form),
		cmocka_unit_test(only_a_log_takes_a_capital_for_milli),
		cmocka_unit_test(only_a_sum_may_exceed_what_one_gpu_can_read),
		cmocka_unit_test(the_three_maxima_skip_different_missing_values),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
