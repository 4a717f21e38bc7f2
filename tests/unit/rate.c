/* SPDX-License-Identifier: MIT */
#include "drivers/common/rate.h"

#include "unit.h"
#include "util/clock.h"

#define AT(second, count, wrap) rate_update_at(&rate, value_number(count), wrap, 1, (second)*SECOND)

TEST(a_counter_that_falls_costs_one_sample)
{
	struct rate rate = { 0 };

	assert_missing(AT(1, 22000000000000, 0), VALUE_PENDING);
	assert_missing(AT(2, 200000000, 0), VALUE_INVALID);
	assert_value(AT(3, 235000000, 0), 35000000);
}

TEST(a_wrap_is_bridged_but_a_reset_is_not)
{
	struct rate rate = { 0 };

	AT(1, 990, 1000);
	assert_value(AT(3, 30, 1000), 20);
	AT(4, 400, 1000);
	assert_missing(AT(5, 0, 1000), VALUE_INVALID);
}

TEST(no_rate_spans_a_failed_reading)
{
	struct rate rate = { 0 };

	AT(1, 10, 0);
	assert_missing(rate_update_at(&rate, value_missing(VALUE_DENIED), 0, 1, 2 * SECOND),
		       VALUE_DENIED);
	assert_missing(AT(3, 50, 0), VALUE_PENDING);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_counter_that_falls_costs_one_sample),
		cmocka_unit_test(a_wrap_is_bridged_but_a_reset_is_not),
		cmocka_unit_test(no_rate_spans_a_failed_reading),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
