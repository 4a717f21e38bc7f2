/* SPDX-License-Identifier: MIT */
#include "live/idle-guess.h"

#include "live/gpu-list.h"
#include "unit.h"
#include "util/clock.h"

#define START (1000 * SECOND)

/* One sample at NOW of an awake GPU with that load. Returns whether the GPU was left alone. */
static bool sample(struct gpu_entry *entry, int64_t now, int percent)
{
	entry->left_alone = idle_guess_is_due(&entry->idle_guess, now);
	idle_guess_observe(entry, value_number(percent * PERCENT), now);
	return entry->left_alone;
}

TEST(a_gpu_that_stays_awake_is_read_after_30_seconds)
{
	struct gpu_entry entry = { .state = GPU_IS_ACTIVE };

	for (int second = 0; second < 30; second++)
		assert_true(sample(&entry, START + second * SECOND, 0));
	assert_true(sample(&entry, START + 30 * SECOND - 1, 0));
	assert_false(sample(&entry, START + 30 * SECOND, 0));

	/* The GPU was idle after all, and gets another 30 seconds. */
	assert_true(sample(&entry, START + 31 * SECOND, 0));
	assert_true(sample(&entry, START + 61 * SECOND - 1, 0));
	assert_false(sample(&entry, START + 61 * SECOND, 0));
}

TEST(a_gpu_is_read_until_its_load_falls_to_2_percent)
{
	struct gpu_entry entry = { .state = GPU_IS_ACTIVE };

	assert_true(sample(&entry, START, 0));
	assert_false(sample(&entry, START + 30 * SECOND, 3));
	assert_false(sample(&entry, START + 31 * SECOND, 2));
	assert_true(sample(&entry, START + 32 * SECOND, 0));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_gpu_that_stays_awake_is_read_after_30_seconds),
		cmocka_unit_test(a_gpu_is_read_until_its_load_falls_to_2_percent),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
