/* SPDX-License-Identifier: MIT */
#include <string.h>

#include "unit.h"

#include "drivers/amdgpu/amdgpu.h"
#include "drivers/amdgpu/dpm.h"
#include "drivers/amdgpu/ras.h"

struct blob {
	uint8_t bytes[4096];
	size_t length;
};

static void put(struct blob *blob, size_t offset, size_t size, uint64_t number)
{
	const uint8_t u8 = (uint8_t)number;
	const uint16_t u16 = (uint16_t)number;
	const uint32_t u32 = (uint32_t)number;
	const void *const sources[] = { [1] = &u8, [2] = &u16, [4] = &u32, [8] = &number };

	memcpy(blob->bytes + offset, sources[size], size);
}

static void start(struct blob *blob, int format, int content, size_t length)
{
	memset(blob->bytes, 0xff, sizeof(blob->bytes));
	blob->length = length;
	put(blob, 0, 2, length);
	put(blob, 2, 1, format);
	put(blob, 3, 1, content);
}

static void append_entry(struct blob *blob, int id, int type, int unit, size_t count,
			 const uint64_t *numbers)
{
	const size_t size = (size_t)1 << type / 2;

	put(blob, blob->length, 8, (uint64_t)unit << 24 | type << 20 | id << 10 | count);
	blob->length += 8;
	for (size_t i = 0; i < count; i++, blob->length += size)
		put(blob, blob->length, MIN(size, 8), numbers[i]);
	put(blob, 0, 2, blob->length);
}

static const struct revision {
	int format, content;
	size_t size;
	size_t load, power, memory_clock; /* offsets */
} revisions[] = {
	{ 1, 0, 80, 28, 34, 58 },    { 1, 1, 96, 16, 22, 58 },	  { 1, 2, 104, 16, 22, 58 },
	{ 1, 3, 120, 16, 22, 58 },   { 1, 4, 288, 12, 10, 280 },  { 1, 5, 360, 12, 10, 352 },
	{ 1, 6, 1664, 12, 10, 304 }, { 1, 7, 2208, 12, 10, 336 }, { 1, 8, 3872, 12, 10, 336 },
	{ 2, 0, 120, 40, 44, 84 },   { 2, 1, 120, 28, 40, 80 },	  { 2, 2, 128, 28, 40, 80 },
	{ 2, 3, 152, 28, 40, 80 },   { 2, 4, 168, 28, 40, 80 },	  { 3, 0, 264, 42, 112, 186 },
};

TEST(test_every_revision_gives_load_power_and_clock)
{
	for (const struct revision *r = revisions; r < revisions + ARRAY_SIZE(revisions); r++) {
		const enum metric clock = r->format == 3 ? METRIC_CLOCK_MEM_MEAN : METRIC_CLOCK_MEM;
		struct metrics metrics;
		struct blob blob;

		start(&blob, r->format, r->content, r->size);
		put(&blob, r->load, 2, r->format == 2 ? 4200 : 42);
		put(&blob, r->power, r->format == 3 ? 4 : 2, r->format == 1 ? 35 : 35000);
		put(&blob, r->memory_clock, 2, 1300);
		assert_int_equal(metrics_parse(&metrics, blob.bytes, blob.length), VALUE_OK);
		assert_value(metrics_get(&metrics, METRIC_BUSY_GFX, 0), 42 * PERCENT);
		assert_value(metrics_get(&metrics, METRIC_POWER, 0), 35 * WATT);
		assert_value(metrics_get(&metrics, clock, 0), 1300 * MEGAHERTZ);
	}
}

TEST(test_metrics_lie_inside_their_table_and_ones_mean_unreported)
{
	for (const struct revision *r = revisions; r < revisions + ARRAY_SIZE(revisions); r++) {
		struct metrics metrics;
		struct blob blob;

		start(&blob, r->format, r->content, r->size);
		assert_int_equal(metrics_parse(&metrics, blob.bytes, blob.length), VALUE_OK);
		for (enum metric metric = 0; metric < METRIC_COUNT; metric++)
			assert_missing(metrics_highest(&metrics, metric, METRIC_ALL),
				       VALUE_UNSUPPORTED);
	}
}

TEST(test_no_two_metrics_share_a_byte)
{
	for (const struct revision *r = revisions; r < revisions + ARRAY_SIZE(revisions); r++) {
		struct metrics metrics;
		struct blob blob;

		start(&blob, r->format, r->content, r->size);
		metrics_parse(&metrics, blob.bytes, blob.length);
		for (size_t offset = 4; offset < r->size; offset++) {
			size_t n_changed = 0;

			blob.bytes[offset] = 0;
			for (enum metric metric = 0; metric < METRIC_COUNT; metric++)
				n_changed += metrics_highest(&metrics, metric, METRIC_ALL).state !=
					     VALUE_UNSUPPORTED;
			blob.bytes[offset] = 0xff;
			assert_in_range(n_changed, 0, 1);
		}
	}
}

TEST(test_unknown_and_broken_tables_are_refused)
{
	struct metrics metrics;
	struct blob blob;

	start(&blob, 1, 10, 120);
	assert_int_equal(metrics_parse(&metrics, blob.bytes, 120), VALUE_UNSUPPORTED);
	start(&blob, 0, 0, 0);
	assert_int_equal(metrics_parse(&metrics, blob.bytes, 120), VALUE_INVALID);
	start(&blob, 1, 3, 120);
	assert_int_equal(metrics_parse(&metrics, blob.bytes, 3), VALUE_INVALID);
}

TEST(test_a_short_table_costs_only_what_is_cut_off)
{
	struct metrics metrics;
	struct blob blob;

	start(&blob, 1, 3, 120);
	put(&blob, 16, 2, 9);
	put(&blob, 22, 2, 50);
	assert_int_equal(metrics_parse(&metrics, blob.bytes, 23), VALUE_OK);
	assert_value(metrics_get(&metrics, METRIC_BUSY_GFX, 0), 9 * PERCENT);
	assert_missing(metrics_get(&metrics, METRIC_POWER, 0), VALUE_INVALID);
}

TEST(test_partition_blocks_repeat_at_their_stride)
{
	static const struct {
		int content;
		size_t size, first, stride, vcn;
	} layouts[] = { { 6, 1664, 312, 168, 96 },
			{ 7, 2208, 344, 232, 96 },
			{ 8, 3872, 344, 440, 112 } };

	for (size_t i = 0; i < ARRAY_SIZE(layouts); i++) {
		const size_t last = layouts[i].first + 7 * layouts[i].stride;
		struct metrics metrics;
		struct blob blob;

		start(&blob, 1, layouts[i].content, layouts[i].size);
		put(&blob, last, 4, 20);
		put(&blob, last + 4, 4, 50);
		put(&blob, last + 32, 2, 11);
		put(&blob, last + layouts[i].vcn, 2, 12);
		metrics_parse(&metrics, blob.bytes, blob.length);
		assert_value(metrics_mean(&metrics, METRIC_BUSY_DIE,
					  metrics_block(&metrics, METRIC_BUSY_DIE, 7)),
			     35 * PERCENT);
		assert_value(amd_video_load(&metrics, 7), 12 * PERCENT);
		assert_value(amd_video_load(&metrics, -1), 12 * PERCENT);
		assert_missing(amd_video_load(&metrics, 6), VALUE_UNSUPPORTED);
	}
}

TEST(test_tagged_table_skips_unknown_ids_and_stops_at_unknown_types)
{
	struct metrics metrics;
	struct blob blob;

	start(&blob, 1, 9, 8);
	put(&blob, 4, 4, 7);
	append_entry(&blob, 900, 0, 0, 3, (const uint64_t[]){ 1, 2, 3 });
	append_entry(&blob, 0, 3, 2, 1, (const uint64_t[]){ (uint64_t)-5 });
	append_entry(&blob, 7, 6, 0, 1, (const uint64_t[]){ UINT64_C(1) << 40 });
	append_entry(&blob, 17, 2, 6, 1, (const uint64_t[]){ 32 });
	append_entry(&blob, 40, 4, 10, 3, (const uint64_t[]){ 10, 30, UINT32_MAX });
	append_entry(&blob, 4, 8, 10, 1, (const uint64_t[]){ 1 });
	append_entry(&blob, 3, 2, 3, 1, (const uint64_t[]){ 700 });
	assert_int_equal(metrics_parse(&metrics, blob.bytes, blob.length), VALUE_OK);
	assert_value(metrics_get(&metrics, METRIC_TEMP_HOTSPOT, 0), -5 * DEGREE);
	assert_value(metrics_get(&metrics, METRIC_ENERGY, 0), INT64_C(1) << 40);
	assert_value(metrics_get(&metrics, METRIC_LINK_SPEED, 0), 320);
	assert_value(metrics_mean(&metrics, METRIC_BUSY_DIE, METRIC_ALL), 20 * PERCENT);
	assert_missing(metrics_get(&metrics, METRIC_BUSY_GFX, 0), VALUE_UNSUPPORTED);
	assert_missing(metrics_get(&metrics, METRIC_POWER, 0), VALUE_UNSUPPORTED);
}

TEST(test_the_current_clock_between_the_limits_is_no_limit)
{
	const struct dpm_clock low = dpm_parse_clock("0: 500Mhz\n1: 31Mhz *\n2: 2219Mhz\n");
	const struct dpm_clock high = dpm_parse_clock("0: 500Mhz\n1: 2700Mhz *\n2: 2219Mhz\n");

	assert_value(low.current, 31 * MEGAHERTZ);
	assert_value(low.lowest, 500 * MEGAHERTZ);
	assert_value(high.highest, 2219 * MEGAHERTZ);
}

TEST(test_clock_levels_may_descend_or_be_zero)
{
	const struct dpm_clock down =
		dpm_parse_clock("0: 1600MHz \n1: 800MHz\n2: 400MHz *\n3: 0MHz");
	const struct dpm_clock gated = dpm_parse_clock("0: 0Mhz *\n1: 0Mhz *\n");

	assert_value(down.lowest, 400 * MEGAHERTZ);
	assert_value(down.highest, 1600 * MEGAHERTZ);
	assert_value(gated.current, 0);
	assert_missing(gated.highest, VALUE_UNSUPPORTED);
}

TEST(test_stars_that_disagree_name_no_current_level)
{
	assert_missing(dpm_parse_clock("0: 300Mhz *\n1: 900Mhz *\n").current, VALUE_UNSUPPORTED);
	assert_missing(dpm_parse_link("0: 8.0GT/s, x8 *\n1: 8.0GT/s, x16 *").width,
		       VALUE_UNSUPPORTED);
}

TEST(test_a_garbled_row_spoils_its_table)
{
	assert_missing(dpm_parse_clock("0: 300Mhz *\n1: 9x0Mhz\n").highest, VALUE_INVALID);
	assert_missing(dpm_parse_clock("0: 99999999999999999999Mhz *").current, VALUE_INVALID);
	assert_missing(dpm_parse_clock("\n").highest, VALUE_UNSUPPORTED);
}

TEST(test_levels_may_start_anywhere_and_the_current_clock_may_have_none)
{
	const struct dpm_clock asleep = dpm_parse_clock("S: 19Mhz *\n1: 500Mhz \n2: 2100Mhz ");
	const struct dpm_clock bare = dpm_parse_clock("2: 400Mhz \n3: 1067Mhz \n   1070Mhz *\n");
	const struct dpm_clock fine = dpm_parse_clock("F: 900Mhz *\n0: 500Mhz\n1: 2100Mhz\n");

	assert_value(asleep.lowest, 500 * MEGAHERTZ);
	assert_value(bare.current, 1070 * MEGAHERTZ);
	assert_value(bare.lowest, 400 * MEGAHERTZ);
	assert_value(bare.highest, 1067 * MEGAHERTZ);
	assert_value(fine.current, 900 * MEGAHERTZ);
	assert_value(dpm_parse_clock("1: 400Mhz *\n2: 800Mhz").lowest, 400 * MEGAHERTZ);
	assert_value(dpm_parse_clock("0: 200Mhz *\n1: 1100Mhz\n2: 800Mhz").highest,
		     800 * MEGAHERTZ);
}

TEST(test_ras_text_that_is_no_count_is_invalid)
{
	assert_missing(ras_parse_counts("Query currently inaccessible").corrected, VALUE_INVALID);
	assert_missing(ras_parse_counts("ue: -1\nce: 2").uncorrected, VALUE_INVALID);
	assert_value(ras_parse_counts("ue: -1\nce: 2").corrected, 2);
	assert_missing(ras_parse_pages("0x1 : 0x1000 : Q\n").pending, VALUE_INVALID);
}

TEST(test_compiler_targets_end_in_hexadecimal)
{
	char word[AMD_WORD_SIZE];

	assert_string_equal(amd_format_target(word, 90010), "gfx90a");
	assert_string_equal(amd_format_target(word, 90402), "gfx942");
	assert_string_equal(amd_format_target(word, 110501), "gfx1151");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_every_revision_gives_load_power_and_clock),
		cmocka_unit_test(test_metrics_lie_inside_their_table_and_ones_mean_unreported),
		cmocka_unit_test(test_no_two_metrics_share_a_byte),
		cmocka_unit_test(test_unknown_and_broken_tables_are_refused),
		cmocka_unit_test(test_a_short_table_costs_only_what_is_cut_off),
		cmocka_unit_test(test_partition_blocks_repeat_at_their_stride),
		cmocka_unit_test(test_tagged_table_skips_unknown_ids_and_stops_at_unknown_types),
		cmocka_unit_test(test_the_current_clock_between_the_limits_is_no_limit),
		cmocka_unit_test(test_clock_levels_may_descend_or_be_zero),
		cmocka_unit_test(test_stars_that_disagree_name_no_current_level),
		cmocka_unit_test(test_a_garbled_row_spoils_its_table),
		cmocka_unit_test(
			test_levels_may_start_anywhere_and_the_current_clock_may_have_none),
		cmocka_unit_test(test_ras_text_that_is_no_count_is_invalid),
		cmocka_unit_test(test_compiler_targets_end_in_hexadecimal),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
