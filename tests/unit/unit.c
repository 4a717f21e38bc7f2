/* SPDX-License-Identifier: MIT */
#include "model/unit.h"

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

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(each_unit_has_its_decimals),
		cmocka_unit_test(memory_in_use_is_never_zero),
		cmocka_unit_test(negative_and_extreme_numbers_keep_their_form),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
