/* SPDX-License-Identifier: MIT */
#include "live/gpu-list.h"

#include "unit.h"

static const struct vendor other_vendor = { .id = 0x106b };
static const struct driver other_driver = { .name = "other", .vendor = &other_vendor };

/* A BUS of 0 stands for a GPU with no address. */
static struct gpu listed(int library_index, uint8_t bus)
{
	struct gpu gpu = GPU_UNKNOWN;

	gpu.library_index = library_index;
	gpu.on_pci = bus;
	gpu.address.bus = bus;
	return gpu;
}

TEST(two_libraries_keep_their_own_gpus_and_orders)
{
	struct gpu_list list = { 0 };
	struct gpu first[] = { listed(0, 1), listed(1, 0), listed(2, 3) };
	struct gpu second[] = { listed(0, 0), listed(1, 0) };
	int n_first = 0, n_second = 0;

	gpu_list_add_library_gpus(&list, &nvml_driver, first, ARRAY_SIZE(first));
	gpu_list_add_library_gpus(&list, &other_driver, second, ARRAY_SIZE(second));
	for (size_t i = 0; i < list.n_entries; i++) {
		const struct gpu *gpu = &list.entries[i].gpu;
		const bool is_first = text_equal(gpu->driver, "nvidia");

		assert_string_equal(gpu->vendor, is_first ? "nvidia" : "apple");
		assert_int_equal(gpu->library_index, is_first ? n_first++ : n_second++);
	}
	assert_int_equal(n_first, 3);
	assert_int_equal(n_second, 2);
	gpu_list_free(&list);
}

TEST(an_entry_that_moves_forgets_its_cached_index)
{
	struct gpu_list list = { 0 };
	struct gpu late = listed(0, 9), early = listed(0, 1);

	gpu_list_add_library_gpus(&list, &other_driver, &late, 1);
	list.entries[0].cache.is_open = true;
	gpu_list_add_library_gpus(&list, &nvml_driver, &early, 1);
	assert_string_equal(list.entries[1].gpu.driver, "other");
	assert_false(list.entries[1].cache.is_open);
	gpu_list_free(&list);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(two_libraries_keep_their_own_gpus_and_orders),
		cmocka_unit_test(an_entry_that_moves_forgets_its_cached_index),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
