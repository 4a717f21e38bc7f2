/* SPDX-License-Identifier: MIT */
/* The replacements in darwin/libc.c, beside the GNU C library's own functions. */
#include <pty.h>

#include "../unit/unit.h"
#include "util/macros.h"

#undef strverscmp

static void spell(char text[6], int number)
{
	for (; number; number = (number - 1) / 4)
		*text++ = "019a"[(number - 1) % 4];
	*text = '\0';
}

static void test_strverscmp_orders_all_short_texts_as_gnu_does(UNUSED void **state)
{
	char a[6], b[6];

	for (int i = 0; i < 1365 * 1365; i++) {
		spell(a, i / 1365);
		spell(b, i % 1365);

		const int ours = darwin_strverscmp(a, b), theirs = strverscmp(a, b);
		if ((ours > 0) != (theirs > 0) || (ours < 0) != (theirs < 0))
			fail_msg("'%s' and '%s' gave %d, not %d", a, b, ours, theirs);
	}
}

static int compare_in_direction(const void *a, const void *b, void *direction)
{
	return (*(const char *)a - *(const char *)b) * *(int *)direction;
}

static void test_qsort_r_passes_its_context_last(UNUSED void **state)
{
	char letters[] = "bdac";

	qsort_r(letters, 4, 1, compare_in_direction, &(int){ -1 });
	assert_string_equal(letters, "dcba");
}

static void test_poll_tells_of_a_terminals_keys_and_its_end(UNUSED void **state)
{
	struct pollfd terminal = { .events = POLLIN };
	int keyboard;

	assert_int_equal(openpty(&keyboard, &terminal.fd, NULL, NULL, NULL), 0);
	assert_int_equal(poll(&terminal, 1, 0), 0);
	assert_int_equal(write(keyboard, "q\n", 2), 2);
	assert_int_equal(poll(&terminal, 1, -1), 1);
	assert_int_equal(terminal.revents, POLLIN);
	terminal.events = 0;
	assert_int_equal(poll(&terminal, 1, 0), 0);
	close(keyboard);
	assert_int_equal(poll(&terminal, 1, -1), 1);
	assert_int_equal(terminal.revents, POLLHUP);
	close(terminal.fd);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_strverscmp_orders_all_short_texts_as_gnu_does),
		cmocka_unit_test(test_qsort_r_passes_its_context_last),
		cmocka_unit_test(test_poll_tells_of_a_terminals_keys_and_its_end),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
