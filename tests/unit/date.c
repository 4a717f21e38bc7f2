/* SPDX-License-Identifier: MIT */
#include "util/date.h"

#include <errno.h>

#include "unit.h"
#include "util/clock.h"

#define JULY_14 (INT64_C(1783987200) * SECOND) /* of 2026 */
#define MORNING (JULY_14 + 8 * HOUR + 12 * MINUTE)

TEST(every_spelling_gives_its_moment)
{
	static const struct {
		const char *text;
		int64_t utc;
	} dates[] = {
		{ "2026-07-14", JULY_14 },
		{ "2026/07/14 08:12:53.250", MORNING + 53250 * MILLISECOND },
		{ "2026-07-14T13:42+0530", MORNING },
		{ "2026-Jul-14_1:12 GMT-7", MORNING },
		{ "14. 7. 2026 8:12", MORNING },
		{ "7/14/26 8:12 PM", MORNING + 12 * HOUR },
		{ "Tuesday, 14-July-26 12:00 am", JULY_14 },
		{ "Sept 14, 2026", JULY_14 + 62 * DAY },
		{ "Tue Jul 14 08:12:00 UTC 2026", MORNING },
	};
	struct date date;

	for (size_t i = 0; i < ARRAY_SIZE(dates); i++)
		if (date_parse(dates[i].text, ORDER_UNKNOWN, &date) < 0 ||
		    date.clock - date.offset != dates[i].utc)
			fail_msg("%s", dates[i].text);
}

TEST(a_cut_or_impossible_date_is_refused)
{
	static const char *const faults[] = {
		"2026-07-14 08:12:5", "2026-07-14 08:1", "14/07/202", "2026-02-30",
		"Jul 14 08:12 20",    "7.14.2026",	 "1230",      "2026-07-14 13:00 pm",
	};
	struct date date;

	for (size_t i = 0; i < ARRAY_SIZE(faults); i++)
		if (date_parse(faults[i], ORDER_DAY_FIRST, &date) != -EINVAL)
			fail_msg("%s", faults[i]);
}

TEST(day_and_month_are_never_guessed)
{
	struct date date;

	assert_int_equal(date_parse("07/08/2026", ORDER_UNKNOWN, &date), -EDOM);
	assert_int_equal(date_parse("07/08/2026", ORDER_MONTH_FIRST, &date), 0);
	assert_int_equal(date.clock, JULY_14 - 6 * DAY);
	assert_int_equal(date_parse("14/07/2026", ORDER_MONTH_FIRST, &date), 0);
	assert_int_equal(date.order, ORDER_DAY_FIRST);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(every_spelling_gives_its_moment),
		cmocka_unit_test(a_cut_or_impossible_date_is_refused),
		cmocka_unit_test(day_and_month_are_never_guessed),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
