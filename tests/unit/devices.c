/* SPDX-License-Identifier: MIT */
#include "unit.h"

#include "select/device-filter.h"
#include "util/buffer.h"
#include "util/message.h"
#include "util/text.h"

#define WHOLE "8932f937-d72c-4106-c12f-20bd9faed9f6"
#define SLICE "c6d4f1ef-42e4-5de3-91c7-45d71c87eb3f"

static struct table gpus;
static struct buffer said;

static void add_gpu(int index, const char *const texts[7])
{
	static const enum gpu_field ids[] = { GPU_PCI,	GPU_VENDOR, GPU_DRIVER, GPU_TYPE,
					      GPU_CARD, GPU_RENDER, GPU_UUID };
	struct value *row = table_add_row(&gpus);

	row[GPU_INDEX] = value_number(index);
	for (size_t i = 0; i < ARRAY_SIZE(ids); i++)
		if (texts[i])
			row[ids[i]] = value_text(texts[i]);
}

#define GPU(index, ...) add_gpu(index, (const char *[7]){ __VA_ARGS__ })

static void overhear(const char *line, UNUSED bool fatal)
{
	buffer_printf(&said, "%s\n", line);
}

static int make_machine(UNUSED void **state)
{
	gpus.schema = gpu_schema();
	GPU(0, "0000:00:0b.0", "intel", "intel_vpu", "npu", "accel0");
	GPU(1, "0000:0a:00.0", "amd", "amdgpu", "discrete", "card10", "renderD128",
	    "GPU-1234567890123456");
	GPU(2, "0001:41:00.0", "nvidia", "nvidia", "discrete", "card1", "renderD129",
	    ("GPU-" WHOLE));
	GPU(2, "0001:41:00.0", "nvidia", "nvidia", "discrete", "card1", "renderD129",
	    ("MIG-" SLICE));
	table_row(&gpus, 3)[GPU_PARTITION] = value_number(0);
	message_divert(overhear);
	return 0;
}

/* ROWS lists the places of the rows that LIST chooses. Returns whether every item matched. */
static bool chooses(const char *list, const char *rows)
{
	struct device_filter *filter = device_filter_parse(list);
	AUTO(buffer_free) struct buffer chosen = { 0 };
	bool complete;

	for (size_t i = 0; i < gpus.n_rows; i++)
		if (device_filter_matches(filter, table_row(&gpus, i)))
			buffer_printf(&chosen, "%zu", i);
	assert_string_equal(buffer_text(&chosen), rows);
	buffer_truncate(&said, 0);
	complete = device_filter_verify(filter, &gpus);
	device_filter_free(filter);
	return complete;
}

static bool needs(const char *list, enum gpu_field id)
{
	struct device_filter *filter = device_filter_parse(list);
	struct field_set fields = { 0 };

	device_filter_needs(filter, &fields);
	device_filter_free(filter);
	return field_set_has(&fields, id);
}

TEST(test_an_address_is_taken_in_any_usual_spelling)
{
	assert_true(chooses("0000:0a:00.0,0A:00.0,0a:00,00000000:0A:00.0,pci-0000_0a_00_0", "1"));
	assert_false(chooses("41:00.0", ""));
}

TEST(test_a_node_is_matched_whole_with_or_without_its_directory)
{
	assert_true(chooses("card1", "23"));
	assert_true(chooses("/dev/dri/renderD128,accel0", "01"));
}

TEST(test_a_uuid_needs_neither_prefix_nor_letter_case)
{
	assert_true(chooses("1234567890123456,GPU-1234567890123456,0x1234567890123456", "1"));
	assert_true(chooses("8932F937D72C4106C12F20BD9FAED9F6", "23"));
	assert_false(chooses("GPU-8932f937", ""));
}

TEST(test_a_partitions_uuid_chooses_it_alone)
{
	assert_true(chooses("MIG-" SLICE "," SLICE, "3"));
}

TEST(test_words_choose_by_vendor_driver_or_type)
{
	assert_true(chooses("AMD", "1"));
	assert_true(chooses("intel_vpu", "0"));
	assert_true(chooses("discrete", "123"));
}

TEST(test_a_list_is_the_union_of_its_items)
{
	assert_true(chooses("1, npu,amd", "01"));
	assert_int_equal(said.length, 0);
}

TEST(test_an_item_that_matches_nothing_is_reported_with_the_choices)
{
	assert_false(chooses("0,nvida,7", "0"));
	assert_non_null(strstr(said.data, "'nvida'; did you mean 'nvidia'?"));
	assert_non_null(strstr(said.data, "no GPU matches '7'\n"));
	assert_non_null(strstr(said.data, "GPU 1 is 0000:0a:00.0 card10 renderD128 amd amdgpu"));
}

TEST(test_only_a_uuid_or_a_type_costs_a_reading)
{
	assert_false(needs("0,amd,card1,03:00.0", GPU_UUID));
	assert_false(needs("0,amd,card1,03:00.0", GPU_TYPE));
	assert_true(needs(WHOLE, GPU_UUID));
	assert_true(needs("integrated", GPU_TYPE));
}

TEST(test_keeping_drops_the_other_rows_and_holds_the_order)
{
	struct device_filter *filter = device_filter_parse("MIG-" SLICE ",amd");
	AUTO(table_free) struct table table = { .schema = gpu_schema() };

	for (size_t i = 0; i < gpus.n_rows; i++)
		table_copy_row(&table, table_row(&gpus, i));
	device_filter_keep(filter, &table);
	assert_int_equal(table.n_rows, 2);
	assert_value(table_row(&table, 0)[GPU_INDEX], 1);
	assert_value(table_row(&table, 1)[GPU_PARTITION], 0);
	device_filter_free(filter);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_an_address_is_taken_in_any_usual_spelling),
		cmocka_unit_test(test_a_node_is_matched_whole_with_or_without_its_directory),
		cmocka_unit_test(test_a_uuid_needs_neither_prefix_nor_letter_case),
		cmocka_unit_test(test_a_partitions_uuid_chooses_it_alone),
		cmocka_unit_test(test_words_choose_by_vendor_driver_or_type),
		cmocka_unit_test(test_a_list_is_the_union_of_its_items),
		cmocka_unit_test(test_an_item_that_matches_nothing_is_reported_with_the_choices),
		cmocka_unit_test(test_only_a_uuid_or_a_type_costs_a_reading),
		cmocka_unit_test(test_keeping_drops_the_other_rows_and_holds_the_order),
	};

	return cmocka_run_group_tests_name("devices", tests, make_machine, NULL);
}
