/* SPDX-License-Identifier: MIT */
#include "linux/proc/fdinfo.h"

#include "model/unit.h"
#include "unit.h"
#include "util/alloc.h"
#include "util/text.h"

static struct fdinfo parse(const char *text)
{
	AUTO(freep) char *copy = xstrdup(text);
	struct fdinfo info;

	fdinfo_parse(copy, &info);
	return info;
}

TEST(test_fdinfo_reads_id_and_address)
{
	const struct fdinfo info = parse("pos:\t0\ndrm-client-id:   7\ndrm-pdev:\t0000:0c:00.1\n");

	assert_int_equal(info.id, 7);
	assert_true(info.has_address);
	assert_int_equal(info.address.bus, 0x0c);
	assert_int_equal(info.address.function, 1);
}

TEST(test_fdinfo_without_drm_keys_claims_nothing)
{
	const struct fdinfo info = parse("pos:\t0\nflags:\t02\nno colon\n:\nload: 5.0%\n");

	assert_int_equal(info.id, -1);
	assert_false(info.has_address);
	assert_int_equal(info.n_engines, 0);
	for (size_t i = 0; i < MEMORY_FIGURE_COUNT; i++)
		assert_missing(info.memory[i], VALUE_UNSUPPORTED);
}

TEST(test_fdinfo_sums_regions_in_any_unit)
{
	const struct fdinfo info =
		parse("drm-resident-local0: 2 MiB\ndrm-resident-local1:\t4 KiB\n"
		      "drm-resident-stolen-local0: 5\ndrm-shared-local0: 0\n"
		      "drm-total-system: 1 KiB\ndrm-total-gtt: 2 KiB\n"
		      "drm-resident-doorbell: 8 KiB\ndrm-active-local0: 1 MiB\n");

	assert_value(info.memory[MEMORY_USED], 2 * MEBIBYTE + 4096 + 5);
	assert_value(info.memory[MEMORY_SHARED], 0);
	assert_value(info.memory[MEMORY_SYSTEM_ALLOCATED], 3072);
	assert_missing(info.memory[MEMORY_SYSTEM_USED], VALUE_UNSUPPORTED);
}

TEST(test_fdinfo_never_adds_old_keys_to_new)
{
	const struct fdinfo info = parse("drm-memory-vram: 8 KiB\ndrm-resident-vram: 8 KiB\n"
					 "drm-memory-gtt: \t4 KiB\namd-requested-vram: 16 KiB\n"
					 "amd-requested-visible-vram: 16 KiB\n");

	assert_value(info.memory[MEMORY_USED], 8192);
	assert_value(info.memory[MEMORY_SYSTEM_USED], 4096);
	assert_value(info.memory[MEMORY_ALLOCATED], 16384);
}

TEST(test_fdinfo_puts_stolen_memory_where_the_gpu_has_its_own)
{
	const struct fdinfo card = parse("drm-resident-stolen: 4\ndrm-resident-vram0: 1\n");
	const struct fdinfo integrated = parse("drm-resident-stolen: 4\ndrm-resident-gtt: 1\n");

	assert_value(card.memory[MEMORY_USED], 5);
	assert_value(integrated.memory[MEMORY_SYSTEM_USED], 5);
	assert_missing(integrated.memory[MEMORY_USED], VALUE_UNSUPPORTED);
}

TEST(test_fdinfo_refuses_sizes_that_are_nonsense)
{
	static const char *const sizes[] = { "",
					     "-1",
					     "1 TB",
					     "1.5 MiB",
					     "18446744073709551615",
					     "99999999999999999999",
					     "18014398509481984 KiB" };

	for (size_t i = 0; i < ARRAY_SIZE(sizes); i++) {
		AUTO(freep)
		char *text = xasprintf("drm-resident-vram0: 1\ndrm-resident-vram1: %s\n", sizes[i]);

		assert_missing(parse(text).memory[MEMORY_USED], VALUE_INVALID);
	}
}

TEST(test_fdinfo_takes_capacity_and_total_cycles_for_no_engine_or_region)
{
	const struct fdinfo info =
		parse("drm-engine-capacity-video: 2\ndrm-engine-video: 5 ns\n"
		      "drm-engine-video-enhance: 6 ns\ndrm-engine-capacity-ccs: 4\n"
		      "drm-total-cycles-vram: 9\n");

	assert_int_equal(info.n_engines, 2);
	assert_int_equal(info.engines[0].class, ENGINE_CODEC);
	assert_int_equal(info.engines[0].capacity, 2);
	assert_int_equal(info.engines[1].class, ENGINE_ENHANCE);
	assert_int_equal(info.engines[1].capacity, 1);
	assert_missing(info.memory[MEMORY_ALLOCATED], VALUE_UNSUPPORTED);
}

TEST(test_fdinfo_prefers_time_to_cycles)
{
	const struct fdinfo info =
		parse("drm-cycles-gpu: 9\ndrm-maxfreq-gpu: 1 Hz\ndrm-engine-gpu: 5 ns\n");

	assert_int_equal(info.n_engines, 1);
	assert_int_equal(info.engines[0].measure, MEASURE_TIME);
	assert_int_equal(info.engines[0].busy, 5);
}

TEST(test_fdinfo_keeps_unknown_engines_and_drops_cpu_queues)
{
	const struct fdinfo info = parse(
		"drm-engine-cpu: 1 ns\ndrm-engine-cache_clean: 1 ns\ndrm-engine-novel: 1 ns\n");

	assert_int_equal(info.n_engines, 1);
	assert_int_equal(info.engines[0].class, ENGINE_OTHER);
}

TEST(test_fdinfo_stops_at_the_engine_limit)
{
	AUTO(buffer_free) struct buffer text = { 0 };

	for (int i = 0; i < 3 * ENGINE_LIMIT; i++)
		buffer_printf(&text, "drm-engine-e%d: 1 ns\n", i);
	buffer_add_text(&text, "drm-driver: amdgpu\n");
	assert_int_equal(parse(text.data).n_engines, ENGINE_LIMIT);
}

TEST(test_fdinfo_of_old_amdgpu_has_unpadded_hundredths_and_a_pasid_for_id)
{
	const struct fdinfo info = parse("pdev:\t0000:03:00.0\npasid:\t32773\nvram mem:\t4 kB\n"
					 "gfx0:\t12.5%\nenc_10:\t1.50%\n");

	assert_int_equal(info.id, 32773);
	assert_value(info.memory[MEMORY_USED], 4096);
	assert_int_equal(info.engines[0].busy, 12050);
	assert_int_equal(info.engines[1].class, ENGINE_ENCODE);
	assert_int_equal(info.engines[1].busy, 1500);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_fdinfo_reads_id_and_address),
		cmocka_unit_test(test_fdinfo_without_drm_keys_claims_nothing),
		cmocka_unit_test(test_fdinfo_sums_regions_in_any_unit),
		cmocka_unit_test(test_fdinfo_never_adds_old_keys_to_new),
		cmocka_unit_test(test_fdinfo_puts_stolen_memory_where_the_gpu_has_its_own),
		cmocka_unit_test(test_fdinfo_refuses_sizes_that_are_nonsense),
		cmocka_unit_test(
			test_fdinfo_takes_capacity_and_total_cycles_for_no_engine_or_region),
		cmocka_unit_test(test_fdinfo_prefers_time_to_cycles),
		cmocka_unit_test(test_fdinfo_keeps_unknown_engines_and_drops_cpu_queues),
		cmocka_unit_test(test_fdinfo_stops_at_the_engine_limit),
		cmocka_unit_test(
			test_fdinfo_of_old_amdgpu_has_unpadded_hundredths_and_a_pasid_for_id),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
