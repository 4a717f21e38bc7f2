/* SPDX-License-Identifier: MIT */
#include "util/parse.h"

#include <errno.h>

#include "unit.h"
#include "util/clock.h"

TEST(an_integer_is_the_whole_text)
{
	int64_t number = 0;

	assert_int_equal(parse_int(" -42\n", &number), 0);
	assert_int_equal(parse_int("", &number), -EINVAL);
	assert_int_equal(parse_int("12 W", &number), -EINVAL);
	assert_int_equal(parse_int("1.5", &number), -EINVAL);
	assert_int_equal(parse_int("18446744073709551615", &number), -ERANGE);
	assert_int_equal(number, -42);
}

TEST(a_decimal_is_scaled_exactly)
{
	const char *rest;
	int64_t number;

	assert_int_equal(parse_decimal("22000000000.123456 J", 1000000, &number, &rest), 0);
	assert_int_equal(number, 22000000000123456);
	assert_string_equal(rest, " J");
	assert_int_equal(parse_decimal("-.25", 10, &number, NULL), 0);
	assert_int_equal(number, -3);
	assert_int_equal(parse_decimal(".", 1, &number, NULL), -EINVAL);
	assert_int_equal(parse_decimal("9223372036854776", 1000, &number, NULL), -ERANGE);
}

TEST(a_duration_needs_a_unit_unless_one_is_implied)
{
	int64_t duration;

	assert_int_equal(parse_duration("0.5s", 0, &duration), 0);
	assert_int_equal(duration, 500 * MILLISECOND);
	assert_int_equal(parse_duration("2", MINUTE, &duration), 0);
	assert_int_equal(duration, 2 * MINUTE);
	assert_int_equal(parse_duration("2", 0, &duration), -EINVAL);
	assert_int_equal(parse_duration("-2s", 0, &duration), -EINVAL);
	assert_int_equal(parse_duration("1.2.3s", 0, &duration), -EINVAL);
	assert_int_equal(parse_duration("0,5s", 0, &duration), -EINVAL);
}

TEST(a_connector_is_not_a_numbered_card)
{
	assert_int_equal(parse_numbered_name("card10", "card"), 10);
	assert_int_equal(parse_numbered_name("card1-DP-1", "card"), -1);
	assert_int_equal(parse_numbered_name("card", "card"), -1);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(an_integer_is_the_whole_text),
		cmocka_unit_test(a_decimal_is_scaled_exactly),
		cmocka_unit_test(a_duration_needs_a_unit_unless_one_is_implied),
		cmocka_unit_test(a_connector_is_not_a_numbered_card),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
