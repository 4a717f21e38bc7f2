/* SPDX-License-Identifier: MIT */
#include "util/text.h"

#include "unit.h"

#define BAD "\xef\xbf\xbd"

#define assert_sanitized(bytes, expected)                      \
	do {                                                   \
		AUTO(buffer_free) struct buffer out = { 0 };   \
		text_sanitize(&out, bytes, sizeof(bytes) - 1); \
		assert_string_equal(out.data, expected);       \
	} while (0)

TEST(controls_and_bad_bytes_are_replaced)
{
	assert_sanitized("a\0b\nc\x1b[0m\xf8", "a b c" BAD "[0m" BAD);
	assert_sanitized("\xc2\x9b", BAD);
	assert_sanitized("\xc0\xaf", BAD BAD);
	assert_sanitized("\xed\xa0\x80", BAD BAD BAD);
	assert_sanitized("\xe2\x82", BAD BAD);
	assert_sanitized("Grüße 漢 🙂", "Grüße 漢 🙂");
}

TEST(sanitizing_twice_changes_nothing_more)
{
	unsigned int seed = 1;

	for (int round = 0; round < 2000; round++) {
		AUTO(buffer_free) struct buffer once = { 0 };
		AUTO(buffer_free) struct buffer twice = { 0 };
		char bytes[16];

		for (size_t i = 0; i < sizeof(bytes); i++)
			bytes[i] = rand_r(&seed) >> 8;
		text_sanitize(&once, bytes, sizeof(bytes));
		text_sanitize(&twice, once.data, once.length);
		assert_int_equal(strlen(once.data), once.length);
		assert_string_equal(once.data, twice.data);
	}
}

static const char *nearest(const char *word)
{
	const char *const words[] = { "fan", "power", "power.limit", "temp", "temp.mem", "time" };
	struct suggestion suggestion = { .word = word };

	for (size_t i = 0; i < ARRAY_SIZE(words); i++)
		suggestion_offer(&suggestion, words[i]);
	return suggestion.best;
}

TEST(the_nearest_word_is_the_one_that_was_meant)
{
	assert_string_equal(nearest("pwoer"), "power");
	assert_string_equal(nearest("POWER_LIMT"), "power.limit");
	assert_string_equal(nearest("temperature"), "temp");
	assert_string_equal(nearest("temp.me"), "temp.mem");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(controls_and_bad_bytes_are_replaced),
		cmocka_unit_test(sanitizing_twice_changes_nothing_more),
		cmocka_unit_test(the_nearest_word_is_the_one_that_was_meant),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
