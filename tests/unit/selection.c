/* SPDX-License-Identifier: MIT */
#include "unit.h"

#include "select/selection.h"
#include "util/buffer.h"
#include "util/text.h"

#define ABSENT INT64_MIN

static struct table table;

static struct value scaled(int64_t number, int64_t scale)
{
	return number == ABSENT ? value_missing(VALUE_DENIED) : value_number(number * scale);
}

/* GPU N draws 100 + N watts at 50 + N degrees, and each process takes 10 % of the CPUs. */
static struct value *add_client(int index, int pid, const char *user, int64_t mebibytes)
{
	struct value *row;

	table.schema = client_schema();
	row = table_add_row(&table);
	row[GPU_INDEX] = value_number(index);
	row[GPU_POWER] = scaled(100 + index, WATT);
	row[GPU_TEMP] = scaled(50 + index, DEGREE);
	row[CLIENT_PID] = value_number(pid);
	row[CLIENT_USER] = user ? value_text(user) : value_missing(VALUE_DENIED);
	row[CLIENT_CPU] = scaled(10, PERCENT);
	row[CLIENT_UTIL] = scaled(60, PERCENT);
	row[CLIENT_MEM_USED] = scaled(mebibytes, MEBIBYTE);
	return row;
}

static struct value *add_gpu(int index, int64_t partition, int64_t mebibytes)
{
	struct value *row;

	table.schema = gpu_schema();
	row = table_add_row(&table);
	row[GPU_INDEX] = value_number(index);
	row[GPU_VENDOR] = value_text("nvidia");
	row[GPU_PARTITION] = scaled(partition, 1);
	row[GPU_MEM_USED] = scaled(mebibytes, MEBIBYTE);
	return row;
}

static void add_cell(struct buffer *text, const struct value *row, const char *name)
{
	const size_t id = schema_require(table.schema, name);
	const struct field *field = &table.schema->fields[id];
	char number[NUMBER_SIZE];

	if (!value_ok(&row[id]))
		buffer_add_text(text, value_state_name(row[id].state));
	else if (field_is_text(field))
		buffer_add_text(text, row[id].text);
	else
		buffer_add(text, number,
			   unit_format(number, unit_of_field(field, false), row[id].number));
}

/* EXPECTED has commas between the cells of FIELDS, and a blank between rows. */
static void assert_selects(struct selection_spec spec, const char *fields, const char *expected)
{
	struct selection *selection = selection_new(table.schema, &spec);
	AUTO(buffer_free) struct buffer text = { 0 };
	const struct table *chosen;

	/* A stream uses one selection again and again. */
	selection_apply(selection, &table);
	chosen = selection_apply(selection, &table);
	for (size_t row = 0; row < chosen->n_rows; row++) {
		char names[128];

		text_copy(names, sizeof(names), fields);
		buffer_add_text(&text, row ? " " : "");
		for (char *rest = names; rest;) {
			add_cell(&text, table_row(chosen, row), strsep(&rest, ","));
			buffer_add_text(&text, rest ? "," : "");
		}
	}
	assert_string_equal(buffer_text(&text), expected);
	selection_free(selection);
}

#define ALL(...) ((struct selection_spec){ .limit = -1, __VA_ARGS__ })

static int clear_table(UNUSED void **state)
{
	table_free(&table);
	table = (struct table){ 0 };
	return 0;
}

TEST(test_sort_is_stable_and_puts_missing_values_last)
{
	add_client(0, 1, "b", ABSENT);
	add_client(0, 2, "b", 5);
	add_client(0, 3, "a", 9);
	add_client(0, 4, "a", 5);
	assert_selects(ALL(.sort = "mem.used"), "pid", "2 4 3 1");
	assert_selects(ALL(.sort = "-mem.used"), "pid", "3 2 4 1");
	assert_selects(ALL(.sort = "user,-PID"), "pid", "4 3 2 1");
}

TEST(test_job_numbers_sort_as_numbers_and_addresses_as_hexadecimal)
{
	struct value *row = add_client(0, 1, "a", 1);

	row[CLIENT_JOB] = value_text("1000");
	row[GPU_PCI] = value_text("0000:18:00.0");
	row = add_client(1, 2, "a", 1);
	row[CLIENT_JOB] = value_text("999");
	row[GPU_PCI] = value_text("0000:1a:00.0");
	assert_selects(ALL(.sort = "job"), "pid", "2 1");
	assert_selects(ALL(.sort = "pci"), "pid", "1 2");
}

TEST(test_rows_pass_through_where_group_sort_and_limit_in_that_order)
{
	struct selection_spec spec = { "mem.used < 10", "user", "-mem.used", 2 };

	add_client(0, 1, "a", 100);
	add_client(0, 2, "a", 1);
	add_client(0, 3, "b", 9);
	add_client(0, 4, "c", 6);
	add_client(0, 5, "c", 6);
	assert_selects(spec, "user,mem.used,util", "c,12,120 b,9,60");
	spec.limit = 0;
	assert_selects(spec, "user", "");
}

TEST(test_a_sum_is_missing_if_a_member_is)
{
	add_client(0, 1, "a", 5);
	add_client(0, 2, "a", ABSENT);
	assert_selects(ALL(.group_by = "user"), "mem.used,util", "denied,120");
}

TEST(test_a_sum_that_overflows_is_invalid)
{
	add_client(0, 1, "a", INT64_MAX / MEBIBYTE);
	add_client(0, 2, "a", 1);
	assert_selects(ALL(.group_by = "user"), "mem.used", "invalid");
}

TEST(test_rows_without_the_key_form_one_last_group)
{
	add_client(0, 1, NULL, 1);
	add_client(0, 2, "a", 2);
	add_client(0, 3, NULL, 4)[CLIENT_USER] = value_missing(VALUE_UNSUPPORTED);
	assert_selects(ALL(.group_by = "user"), "user,mem.used", "a,2 denied,5");
}

TEST(test_a_gpus_figures_are_added_once_for_each_gpu)
{
	add_client(0, 1, "a", 1);
	add_client(1, 2, "a", 1);
	add_client(0, 3, "a", 1);
	assert_selects(ALL(.group_by = "index"), "gpu.power,gpu.temp", "100.00,50 101.00,51");
	assert_selects(ALL(.group_by = "user"), "gpu.power,gpu.temp", "201.00,unsupported");
}

TEST(test_a_process_on_two_gpus_has_its_cpu_share_added_once)
{
	add_client(0, 1, "a", 1);
	add_client(0, 2, "a", 1);
	add_client(1, 1, "a", 1);
	assert_selects(ALL(.group_by = "user"), "cpu,mem.used", "20,3");
}

TEST(test_labels_survive_only_where_all_members_agree)
{
	add_client(0, 7, "a", 1);
	add_client(0, 8, "a", 1);
	assert_selects(ALL(.group_by = "user"), "index,pid", "0,unsupported");
}

TEST(test_a_gauge_that_is_the_key_is_not_added)
{
	add_client(0, 1, "a", 5);
	add_client(0, 2, "b", 5);
	assert_selects(ALL(.group_by = "mem.used"), "mem.used,util", "5,120");
}

TEST(test_partitions_are_not_added_to_their_own_gpu)
{
	add_gpu(0, ABSENT, 30);
	add_gpu(0, 0, 10);
	add_gpu(0, 1, 20);
	add_gpu(1, 0, 1);
	add_gpu(1, 1, 2);
	assert_selects(ALL(.group_by = "vendor"), "mem.used", "33");
}

TEST(test_it_needs_the_fields_that_it_names)
{
	const struct selection_spec spec =
		ALL(.where = "gpu.fan > 1", .group_by = "job,user,job", .sort = "-cpu");
	struct selection *selection = selection_new(client_schema(), &spec);
	struct field_set needs = { 0 };
	const size_t *ids;

	selection_needs(selection, &needs);
	assert_true(field_set_has(&needs, GPU_FAN) && field_set_has(&needs, CLIENT_JOB) &&
		    field_set_has(&needs, CLIENT_CPU));
	assert_false(field_set_has(&needs, GPU_POWER));
	assert_int_equal(selection_groups(selection, &ids), 2);
	assert_int_equal(ids[0], CLIENT_JOB);
	assert_int_equal(ids[1], CLIENT_USER);
	selection_free(selection);
}

#define CASE(name) cmocka_unit_test_teardown(name, clear_table)

int main(void)
{
	const struct CMUnitTest tests[] = {
		CASE(test_sort_is_stable_and_puts_missing_values_last),
		CASE(test_job_numbers_sort_as_numbers_and_addresses_as_hexadecimal),
		CASE(test_rows_pass_through_where_group_sort_and_limit_in_that_order),
		CASE(test_a_sum_is_missing_if_a_member_is),
		CASE(test_a_sum_that_overflows_is_invalid),
		CASE(test_rows_without_the_key_form_one_last_group),
		CASE(test_a_gpus_figures_are_added_once_for_each_gpu),
		CASE(test_a_process_on_two_gpus_has_its_cpu_share_added_once),
		CASE(test_labels_survive_only_where_all_members_agree),
		CASE(test_a_gauge_that_is_the_key_is_not_added),
		CASE(test_partitions_are_not_added_to_their_own_gpu),
		CASE(test_it_needs_the_fields_that_it_names),
	};

	return cmocka_run_group_tests_name("selection", tests, NULL, NULL);
}
