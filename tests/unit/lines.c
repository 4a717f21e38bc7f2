/* SPDX-License-Identifier: MIT */
#include "util/lines.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "unit.h"
#include "util/alloc.h"

/* A file with LENGTH BYTES, COUNT times over. */
static int file_of(const char *bytes, size_t length, size_t count)
{
	FILE *file = tmpfile();

	assert_non_null(file);
	while (count--)
		assert_int_equal(fwrite(bytes, 1, length, file), length);
	assert_int_equal(fseek(file, 0, SEEK_SET), 0);

	const int fd = dup(fileno(file));

	fclose(file);
	return fd;
}

#define FILE_OF(literal, count) file_of(literal, sizeof(literal) - 1, count)

static void assert_line(struct lines *input, const char *expected)
{
	struct byte_span line;

	assert_int_equal(lines_next(input, &line), 1);
	assert_int_equal(line.length, strlen(expected));
	assert_memory_equal(line.bytes, expected, line.length);
}

static void assert_result(struct lines *input, int expected)
{
	struct byte_span line;

	assert_int_equal(lines_next(input, &line), expected);
}

TEST(only_lf_ends_a_line_unless_any_text_is_set)
{
	AUTO(closep) int fd = FILE_OF("a\rb\r\n\nc", 1);
	AUTO(lines_free) struct lines input = { .fd = fd };

	assert_line(&input, "a\rb\r");
	assert_line(&input, "");
	assert_false(input.unended);
	assert_line(&input, "c");
	assert_true(input.unended);
	assert_result(&input, 0);
}

/* Seven bytes, so that reads end at every place in them, also between CR and LF. */
TEST(a_long_file_with_mixed_line_ends_takes_constant_memory)
{
	const size_t count = 100000;
	AUTO(closep) int fd = FILE_OF("a\r\nb\rc\n", count);
	AUTO(lines_free) struct lines input = { .fd = fd, .any_text = true };

	for (size_t i = 0; i < count; i++) {
		assert_line(&input, "a");
		assert_line(&input, "b");
		assert_line(&input, "c");
	}
	assert_result(&input, 0);
	assert_true(input.capacity <= 256 << 10);
}

TEST(utf16_is_decoded_and_a_lone_surrogate_costs_one_line)
{
	/* U+010A and U+0A05 each hold the byte of LF. */
	AUTO(closep) int fd = FILE_OF("\xfe\xff\x01\x0a\x0a\x05\0\r\0\n\xd8\0\0\n\0z", 1);
	AUTO(lines_free) struct lines input = { .fd = fd, .any_text = true };

	assert_line(&input, "\u010a\u0a05");
	assert_result(&input, -EILSEQ);
	assert_line(&input, "z");
	assert_result(&input, 0);
}

static void assert_fork_takes_nothing(int fd)
{
	AUTO(lines_free) struct lines input = { .fd = fd };

	assert_line(&input, "a");

	struct lines ahead = lines_fork(&input);

	assert_line(&ahead, "b");
	assert_line(&ahead, "c");
	assert_result(&ahead, 0);
	lines_free(&ahead);
	assert_line(&input, "b");
	assert_line(&input, "c");
	assert_result(&input, 0);
	close(fd);
}

TEST(a_fork_looks_ahead_in_a_file_and_in_a_pipe)
{
	int ends[2];

	assert_fork_takes_nothing(FILE_OF("a\nb\nc\n", 1));
	assert_int_equal(pipe(ends), 0);
	assert_int_equal(write(ends[1], "a\nb\nc\n", 6), 6);
	close(ends[1]);
	assert_fork_takes_nothing(ends[0]);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(only_lf_ends_a_line_unless_any_text_is_set),
		cmocka_unit_test(a_long_file_with_mixed_line_ends_takes_constant_memory),
		cmocka_unit_test(utf16_is_decoded_and_a_lone_surrogate_costs_one_line),
		cmocka_unit_test(a_fork_looks_ahead_in_a_file_and_in_a_pipe),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
