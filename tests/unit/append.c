/* SPDX-License-Identifier: MIT */
#include "sink/append.h"

#include <fcntl.h>
#include <sys/resource.h>

#include "unit.h"
#include "util/clock.h"
#include "util/message.h"
#include "util/text.h"

static char path[] = "append-test-XXXXXX";
static char last_message[512];

static void keep_message(const char *line, UNUSED bool fatal)
{
	text_copy(last_message, sizeof(last_message), line);
}

static bool starts_with_header(UNUSED void *context, char *head, size_t length)
{
	return length >= 5 && memcmp(head, "freq\n", 5) == 0;
}

static struct appender *open_log(bool repeats_header)
{
	return append_open(&(struct append_spec){ .path = path,
						  .deadline = 30 * SECOND,
						  .accepts = starts_with_header,
						  .repeats_header = repeats_header });
}

static bool add(struct appender *appender, const char *text)
{
	AUTO(buffer_free) struct buffer header = { 0 }, lines = { 0 };

	buffer_add_text(&header, "freq\n");
	buffer_add_text(&lines, text);
	return append_write(appender, &header, &lines);
}

static void set_contents(const char *text)
{
	AUTO(closep) int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC, 0600);

	assert_int_equal(write_all(fd, text, strlen(text)), 0);
}

static void assert_contents(const char *expected)
{
	AUTO(closep) int fd = open(path, O_RDONLY);
	char text[256] = "";

	assert_true(read(fd, text, sizeof(text) - 1) >= 0);
	assert_string_equal(text, expected);
}

static bool add_with_room(struct appender *appender, const char *text, size_t room)
{
	struct rlimit usual;

	assert_int_equal(getrlimit(RLIMIT_FSIZE, &usual), 0);
	assert_int_equal(setrlimit(RLIMIT_FSIZE, &(struct rlimit){ room, usual.rlim_max }), 0);
	const bool added = add(appender, text);
	setrlimit(RLIMIT_FSIZE, &usual);
	return added;
}

TEST(write_that_stops_at_any_byte_is_taken_back)
{
	static const char *const starts[] = { "", "freq\n900\n", "freq\n900" };

	for (size_t i = 0; i < ARRAY_SIZE(starts); i++) {
		const char *whole = i ? "freq\n900\n1850\n" : "freq\n1850\n";

		set_contents(starts[i]);
		struct appender *appender = open_log(false);
		for (size_t room = 0; room < strlen(whole); room++) {
			assert_false(add_with_room(appender, "1850\n", room));
			assert_non_null(strstr(last_message, "File too large"));
			assert_contents(starts[i]);
		}
		assert_true(add_with_room(appender, "1850\n", strlen(whole)));
		assert_contents(whole);
		append_close(appender);
	}
}

TEST(repeated_header_marks_each_change_of_writer)
{
	set_contents("");
	struct appender *first = open_log(true), *second = open_log(true);

	assert_true(add(first, "1\n") && add(first, "2\n") && add(second, "a\n") &&
		    add(first, "3\n"));
	assert_contents("freq\n1\n2\nfreq\na\nfreq\n3\n");
	append_close(first);
	append_close(second);
}

TEST(file_started_by_another_after_the_opening_is_checked)
{
	set_contents("");
	struct appender *appender = open_log(false);

	set_contents("power\n41\n");
	assert_false(add(appender, "1850\n"));
	assert_contents("power\n41\n");
	append_close(appender);
}

TEST(file_truncated_and_started_by_another_is_checked_again)
{
	set_contents("");
	struct appender *appender = open_log(false);

	assert_true(add(appender, "1850\n1900\n"));
	set_contents("power\n41\n");
	assert_false(add(appender, "1850\n"));
	assert_contents("power\n41\n");
	append_close(appender);
}

static int make_log(UNUSED void **state)
{
	AUTO(closep) int fd = mkstemp(path);

	message_divert(keep_message);
	return fd < 0;
}

static int remove_log(UNUSED void **state)
{
	return unlink(path);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(write_that_stops_at_any_byte_is_taken_back),
		cmocka_unit_test(repeated_header_marks_each_change_of_writer),
		cmocka_unit_test(file_started_by_another_after_the_opening_is_checked),
		cmocka_unit_test(file_truncated_and_started_by_another_is_checked_again),
	};

	return cmocka_run_group_tests(tests, make_log, remove_log);
}
