/* SPDX-License-Identifier: MIT */
/* The tables of smi whose texts are arrays. A text that fills its array silently loses its NUL. */
#include "unit.h"

#include "smi/columns.h"
#include "smi/report.h"

#define assert_terminated(array) check_terminated(array, sizeof(array))

static void check_terminated(const char *text, size_t size)
{
	if (text[size - 1] != '\0')
		fail_msg("'%.*s' fills its array", (int)size, text);
}

TEST(every_text_of_a_query_column_ends_within_its_array)
{
	const struct smi_catalog catalogs[] = { smi_gpu_catalog(), smi_app_catalog() };

	for (size_t i = 0; i < ARRAY_SIZE(catalogs); i++) {
		for (size_t j = 0; j < catalogs[i].count; j++) {
			assert_terminated(catalogs[i].columns[j].name);
			assert_terminated(catalogs[i].columns[j].alias);
			assert_terminated(catalogs[i].columns[j].unit);
		}
	}
}

TEST(every_text_of_a_report_node_ends_within_its_array)
{
	size_t count;
	const struct report_node *nodes = smi_report_nodes(&count);

	for (size_t i = 0; i < count; i++) {
		assert_terminated(nodes[i].tag);
		assert_terminated(nodes[i].label);
		assert_terminated(nodes[i].section);
		assert_terminated(nodes[i].unit);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(every_text_of_a_query_column_ends_within_its_array),
		cmocka_unit_test(every_text_of_a_report_node_ends_within_its_array),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
