/* SPDX-License-Identifier: MIT */
#include "util/ticker.h"

#include "unit.h"
#include "util/clock.h"

/* One that took its first sample that long ago. */
static struct ticker started(int64_t ago)
{
	struct ticker ticker = { .interval = HOUR };

	ticker_mark(&ticker, clock_boot() - ago);
	return ticker;
}

TEST(late_ticks_are_counted_and_not_made_up)
{
	struct ticker ticker = started(5 * HOUR + MINUTE);
	int ready[2];

	assert_int_equal(ticker_wait(&ticker, -1), TICKER_DUE);
	assert_int_equal(ticker.missed, 4);

	/* The next is not due, so the readable descriptor comes first. */
	assert_int_equal(pipe(ready), 0);
	assert_int_equal(write(ready[1], "", 1), 1);
	assert_int_equal(ticker_wait(&ticker, ready[0]), TICKER_INTERRUPTED);
}

TEST(a_tick_too_late_to_keep_its_distance_is_skipped)
{
	struct ticker ticker = started(2 * HOUR - 20 * MILLISECOND);

	assert_int_equal(ticker_wait(&ticker, -1), TICKER_DUE);
	assert_int_equal(ticker.missed, 1);
	assert_true(clock_boot() - ticker.start >= 2 * HOUR);
}

TEST(a_schedule_ends_without_waiting_for_a_tick_beyond_it)
{
	struct ticker ticker = started(0);

	ticker.duration = 59 * MINUTE;
	assert_int_equal(ticker_wait(&ticker, -1), TICKER_ENDED);
	ticker.duration = 0;
	ticker.count = 1;
	assert_int_equal(ticker_wait(&ticker, -1), TICKER_ENDED);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(late_ticks_are_counted_and_not_made_up),
		cmocka_unit_test(a_tick_too_late_to_keep_its_distance_is_skipped),
		cmocka_unit_test(a_schedule_ends_without_waiting_for_a_tick_beyond_it),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
