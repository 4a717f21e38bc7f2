/* SPDX-License-Identifier: MIT */
#include "util/clock.h"

#include <string.h>
#include <time.h>

#include "unit.h"

TEST(utc_agrees_with_the_c_library_on_every_day_to_2037)
{
	for (time_t seconds = -86400 * 400; seconds < 2145916800; seconds += 86399) {
		char ours[TIMESTAMP_SIZE], theirs[TIMESTAMP_SIZE];

		strftime(theirs, sizeof(theirs), "%Y-%m-%dT%H:%M:%S.007Z", gmtime(&seconds));
		assert_string_equal(clock_format(ours, seconds * SECOND + 7999, false), theirs);
	}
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
		cmocka_unit_test(utc_agrees_with_the_c_library_on_every_day_to_2037),
		cmocka_unit_test(local_time_carries_its_offset),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
