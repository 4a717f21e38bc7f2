/* SPDX-License-Identifier: MIT */
/* What is written is read back. */
#include <sys/mman.h>
#include <time.h>

#include "history/recording/codec.h"
#include "history/recording/reader.h"
#include "history/recording/scanner.h"
#include "history/recording/writer.h"
#include "unit.h"
#include "util/clock.h"
#include "util/date.h"
#include "util/message.h"
#include "util/text.h"

#define START (1740787200 * SECOND) /* 2025-03-01T00:00:00Z */

static void ignore(UNUSED const char *line, UNUSED bool fatal)
{
}

static struct segment full_segment(void)
{
	struct segment segment = { .interval = SECOND, .has_clients = true };

	encoder_default_fields(&segment.fields);
	return segment;
}

static struct value random_value(const struct field *field, unsigned int *seed)
{
	static const char *const texts[] = { "", "asleep", "a\"b\\c", "\xc3\xa9\xf0\x9f\x98\x80",
					     (RECORDING_MAGIC) };
	static const int64_t numbers[] = { 0, -1, 41250000, INT64_MAX, INT64_MIN };
	const int reason = rand_r(seed) % (2 * VALUE_STATE_COUNT);

	if (reason < VALUE_STATE_COUNT && reason != VALUE_OK)
		return value_missing(reason);
	if (field_is_text(field))
		return value_text(texts[rand_r(seed) % ARRAY_SIZE(texts)]);
	return value_number(numbers[rand_r(seed) % ARRAY_SIZE(numbers)]);
}

/* The same NUMBER gives the same sample. Its rows stay the same for four in turn. */
static void make_sample(struct sample *sample, const struct field_set *fields, unsigned int number)
{
	unsigned int seed = number / 4;
	const int n_gpus = 1 + rand_r(&seed) % 3, n_clients = rand_r(&seed) % 3;
	struct field_set of_clients = { 0 };

	sample_reset(sample, &(struct stamp){ .time = START + number,
					      .elapsed = number * SECOND,
					      .missed = number % 3,
					      .host = "h\xc3\xa9" });
	for (int index = 0; index < n_gpus; index++) {
		struct value *row = table_add_row(&sample->gpus);

		FIELD_SET_FOREACH(id, fields)
			row[id] = random_value(&gpu_schema()->fields[id], &seed);
		row[GPU_INDEX] = value_number(2 * index);
		row[GPU_PARTITION] = value_missing(VALUE_UNSUPPORTED);
	}
	encoder_client_fields(&of_clients);
	for (int i = 0; i < n_clients; i++) {
		struct value *row = table_add_row(&sample->clients);

		FIELD_SET_FOREACH(id, &of_clients)
			row[id] = random_value(&client_schema()->fields[id], &seed);
		memcpy(row, table_row(&sample->gpus, i % n_gpus), GPU_FIELD_COUNT * sizeof(*row));
	}
}

/* Notes in ENDS, unless it is NULL, where each sample is complete. */
static void record(struct buffer *file, const struct segment *segment, unsigned int count,
		   size_t *ends)
{
	struct encoder *encoder = encoder_new(segment);
	AUTO(sample_free) struct sample sample;

	sample_init(&sample);
	for (unsigned int number = 0; number < count; number++) {
		AUTO(buffer_free) struct buffer line = { 0 };

		make_sample(&sample, &segment->fields, number);
		if (encoder_sample(encoder, &sample, &line))
			buffer_add_text(file, encoder_header(encoder)->data);
		buffer_add_text(file, line.data);
		if (ends)
			ends[number] = file->length - 1;
	}
	encoder_free(encoder);
}

static void assert_same_rows(const struct table *actual, const struct table *expected)
{
	const struct schema *schema = expected->schema;

	assert_int_equal(actual->n_rows, expected->n_rows);
	for (size_t i = 0; i < expected->n_rows * schema->n_fields; i++) {
		const struct value *a = &actual->cells[i], *b = &expected->cells[i];

		assert_int_equal(a->state, b->state);
		if (value_ok(b) && field_is_text(&schema->fields[i % schema->n_fields]))
			assert_string_equal(a->text, b->text);
		else if (value_ok(b))
			assert_int_equal(a->number, b->number);
	}
}

/* Checks that every sample is as it was made, and that nothing counts as damage. */
static unsigned int read_back(const struct buffer *file, const struct field_set *fields)
{
	AUTO(closep) int fd = memfd_create("recording", 0);
	AUTO(lines_free) struct lines input = { .fd = fd };
	AUTO(sample_free) struct sample sample;
	AUTO(sample_free) struct sample expected;
	struct reader *reader = reader_open(&input, "test", true);
	struct segment segment;
	unsigned int count = 0;

	assert_int_equal(pwrite(fd, buffer_text(file), file->length, 0), file->length);
	sample_init(&sample);
	sample_init(&expected);
	for (; reader_next(reader, &sample, &segment); count++) {
		make_sample(&expected, fields, sample.gpus.stamp.elapsed / SECOND);
		assert_same_rows(&sample.gpus, &expected.gpus);
		assert_same_rows(&sample.clients, &expected.clients);
	}
	assert_int_equal(reader_close(reader), STATUS_OK);
	return count;
}

TEST(any_values_come_back_as_rows_come_and_go)
{
	const struct segment segment = full_segment();
	AUTO(buffer_free) struct buffer file = { 0 };

	record(&file, &segment, 400, NULL);
	assert_int_equal(read_back(&file, &segment.fields), 400);
}

TEST(file_cut_at_any_byte_gives_every_complete_sample_and_those_added_later)
{
	struct segment segment = { .interval = SECOND, .has_clients = true };
	AUTO(buffer_free) struct buffer whole = { 0 };
	AUTO(buffer_free) struct buffer later = { 0 };
	size_t ends[5];
	unsigned int complete = 0;

	for (size_t id = GPU_INDEX; id <= GPU_NAME; id++)
		field_set_add(&segment.fields, id);
	field_set_add(&segment.fields, GPU_THROTTLE);
	field_set_add(&segment.fields, GPU_POWER);
	record(&whole, &segment, ARRAY_SIZE(ends), ends);
	record(&later, &segment, 1, NULL);
	for (size_t length = 0; length <= whole.length; length++) {
		AUTO(buffer_free) struct buffer file = { 0 };

		complete += complete < ARRAY_SIZE(ends) && ends[complete] == length;
		buffer_add(&file, whole.data, length);
		assert_int_equal(read_back(&file, &segment.fields), complete);
		/* gpuq ends the torn line first; the shell's >> does not. */
		buffer_repeat(&file, '\n', length % 2);
		buffer_add_text(&file, later.data);
		assert_int_equal(read_back(&file, &segment.fields), complete + 1);
	}
	assert_int_equal(complete, ARRAY_SIZE(ends));
}

TEST(unchanged_header_is_repeated_every_thousand_samples)
{
	const struct segment segment = full_segment();
	struct encoder *encoder = encoder_new(&segment);
	AUTO(buffer_free) struct buffer lines = { 0 };
	AUTO(sample_free) struct sample sample;

	sample_init(&sample);
	make_sample(&sample, &segment.fields, 0);
	for (int i = 0; i <= 2000; i++) {
		buffer_truncate(&lines, 0);
		assert_int_equal(encoder_sample(encoder, &sample, &lines), i % 1000 == 0);
	}
	encoder_free(encoder);
}

TEST(times_are_read_in_every_documented_spelling)
{
	static const struct {
		const char *text;
		int64_t after_start;
	} times[] = {
		{ "2025-03-01T00:00:00Z", 0 },
		{ "2025-03-01T02:00:01.25+02:00", 1250 * MILLISECOND },
		{ "2025-03-01", 5 * HOUR },
		{ "2025-03-01 14:30", 19 * HOUR + 30 * MINUTE },
		{ "2025/03/01 00:00:07", 5 * HOUR + 7 * SECOND },
		{ "@1740787200.5", 500 * MILLISECOND },
		{ "1740787201", SECOND },
		{ "now", 12 * HOUR },
		{ "2h", 10 * HOUR },
		{ "-2h", 10 * HOUR },
		{ "2h ago", 10 * HOUR },
		{ "today", 5 * HOUR },
		{ "yesterday", -19 * HOUR },
		{ "yesterday 23:00", 4 * HOUR },
		{ "06:30", 11 * HOUR + 30 * MINUTE },
	};
	static const char *const faults[] = {
		"",	  "10",		  "+10", "soon",     "2025-02-30", "01/02/2025", "25:00",
		"todayx", "2025-03-01 x", "@",	 "2h later", "2025-13-01", "+-1s"
	};
	struct time_limit bound;

	setenv("TZ", "EST5", true);
	tzset();
	for (size_t i = 0; i < ARRAY_SIZE(times); i++) {
		if (!time_limit_parse(times[i].text, START + 12 * HOUR, &bound) || bound.elapsed ||
		    bound.time != START + times[i].after_start)
			fail_msg("misread '%s'", times[i].text);
	}
	for (size_t i = 0; i < ARRAY_SIZE(faults); i++)
		if (time_limit_parse(faults[i], START, &bound))
			fail_msg("took '%s'", faults[i]);
}

TEST(scanner_takes_an_ordinary_sample_as_it_is_written)
{
	const struct segment segment = full_segment();
	struct encoder *encoder = encoder_new(&segment);
	AUTO(sample_free) struct sample written, scanned;
	AUTO(buffer_free) struct buffer line = { 0 };
	struct header *header;

	sample_init(&written);
	sample_init(&scanned);
	sample_reset(&written, &(struct stamp){ .time = START, .missed = 2, .waited = SECOND });

	struct value *gpu = table_add_row(&written.gpus), *client = table_add_row(&written.clients);
	gpu[SAMPLE_PHASE] = value_text("train");
	gpu[GPU_INDEX] = value_number(0);
	gpu[GPU_STATE] = value_text("active");
	gpu[GPU_TEMP] = value_number(-5 * DEGREE);
	gpu[GPU_POWER] = value_missing(VALUE_DENIED);
	gpu[GPU_DELAY] = value_number(SECOND);
	memcpy(client, gpu, GPU_FIELD_COUNT * sizeof(*gpu));
	client[CLIENT_MEM_USED] = value_number(MEBIBYTE);
	encoder_sample(encoder, &written, &line);

	json_auto_t *json = json_loads(encoder_header(encoder)->data, 0, NULL);
	assert_null(header_parse(json, &header));
	assert_true(scan_sample(header, (struct byte_span){ line.data, line.length - 1 }, true,
				&scanned));
	assert_same_rows(&scanned.gpus, &written.gpus);
	assert_same_rows(&scanned.clients, &written.clients);
	assert_int_equal(scanned.gpus.stamp.waited, SECOND);
	header_free(header);
	encoder_free(encoder);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(any_values_come_back_as_rows_come_and_go),
		cmocka_unit_test(
			file_cut_at_any_byte_gives_every_complete_sample_and_those_added_later),
		cmocka_unit_test(unchanged_header_is_repeated_every_thousand_samples),
		cmocka_unit_test(times_are_read_in_every_documented_spelling),
		cmocka_unit_test(scanner_takes_an_ordinary_sample_as_it_is_written),
	};

	message_divert(ignore);
	return cmocka_run_group_tests(tests, NULL, NULL);
}
