/* SPDX-License-Identifier: MIT */
#include "util/clock.h"

#include <string.h>
#include <time.h>

#include "unit.h"

TEST(utc_is_cut_to_the_millisecond_on_both_sides_of_the_epoch)
{
	char text[TIMESTAMP_SIZE];

	assert_string_equal(clock_format(text, 789 * DAY + 7999, false),
			    "1972-02-29T00:00:00.007Z");
	assert_string_equal(clock_format(text, -1, false), "1969-12-31T23:59:59.999Z");
}

TEST(local_time_carries_its_offset)
{
	char text[TIMESTAMP_SIZE];

	setenv("TZ", "NST3:30", true);
	tzset();
	assert_string_equal(clock_format(text, DAY, true), "1970-01-01T20:30:00.000-03:30");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(utc_is_cut_to_the_millisecond_on_both_sides_of_the_epoch),
		cmocka_unit_test(local_time_carries_its_offset),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
