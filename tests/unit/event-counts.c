/* SPDX-License-Identifier: MIT */
#include "live/event-counts.h"

#include <sys/stat.h>

#include "linux/sysroot.h"
#include "unit.h"

#define AMD "amdgpu 0000:03:00.0: "
#define XID "NVRM: Xid (PCI:0000:41:00): "

/* Each record in turn, and what then holds of the two GPUs. The machine has been up 10,000 s. */
static const struct {
	int seconds;
	bool amd_recovered;
	const char *text, *amd_fault, *nvidia_fault;
} steps[] = {
	{ 10, false, XID "31, pid=7, name=a, Ch 1", "none", "none" },
	{ 20, false, XID "79, GPU has fallen off the bus.", "none", "xid 79" },
	{ 30, false, XID "119, Timeout", "none", "xid 79" },
	{ 40, false, "[drm] Initialized nvidia-drm 0.0.0 for 0000:41:00.0 on minor 1", "none",
	  "xid 79" },
	{ 50, false, "nvidia 0000:41:00.0: AER: device recovery successful", "none", "xid 79" },
	{ 60, false, AMD "1 uncorrectable hardware errors detected in umc block", "ecc", "xid 79" },
	{ 70, false, "NVRM: loading NVIDIA UNIX Kernel Module", "ecc", "none" },
	{ 80, false, AMD "GPU reset(1) succeeded!", "none", "none" },
	{ 200, false, AMD "PCIe Bus Error: severity=Uncorrectable (Fatal), type=x", "pcie",
	  "none" },
	{ 210, false, AMD "AER: device recovery successful", "none", "none" },
	{ 300, false, XID "48, DBE", "none", "xid 48" },
	{ 310, false, XID "154, GPU recovery action changed from 0x1 (x) to 0x0 (None)", "none",
	  "none" },
	{ 9000, false, AMD "GPU reset(2) failed", "reset", "none" },
	{ 9200, false, "[drm] Initialized amdgpu 3.59.0 for 0000:03:00.0 on minor 0", "none",
	  "none" },
	{ 9900, false, AMD "GPU reset begin!", "none", "none" },
	{ 9903, true, AMD "GPU reset(1) succeeded!", "none", "none" },
};

static FILE *create(const char *root, const char *directory, const char *name)
{
	assert_int_equal(mkdir(PATHF("%s/%s", root, directory), 0700), 0);
	return fopen(PATHF("%s/%s/%s", root, directory, name), "we");
}

static void destroy(const char *root, const char *directory, const char *name, FILE *file)
{
	fclose(file);
	unlink(PATHF("%s/%s/%s", root, directory, name));
	rmdir(PATHF("%s/%s", root, directory));
}

TEST(test_a_fault_lasts_until_its_gpu_recovers)
{
	static struct gpu_entry entries[] = {
		{ .gpu = { .driver = "amdgpu", .on_pci = true, .address.bus = 0x03 } },
		{ .gpu = { .driver = "nvidia", .on_pci = true, .address.bus = 0x41 } },
	};
	static char root[] = "/tmp/gpuq-test-XXXXXX";
	const struct gpu_list gpu_list = { .entries = entries, .n_entries = ARRAY_SIZE(entries) };
	struct field_set fields = { 0 };
	struct sample sample;

	assert_non_null(mkdtemp(root));

	FILE *log = create(root, "dev", "kmsg"), *uptime = create(root, "proc", "uptime");

	fputs("10000.00 0.00\n", uptime);
	fflush(uptime);
	assert_int_equal(sysroot_set(root), 0);
	sample_init(&sample);
	for (size_t i = 0; i < ARRAY_SIZE(entries); i++)
		table_add_row(&sample.gpus)[GPU_INDEX] = value_number((int64_t)i);
	assert_null(event_counts_open(&fields, &gpu_list, true));
	field_set_add(&fields, GPU_EVENT_FAULT);

	struct event_counts *counts = event_counts_open(&fields, &gpu_list, true);
	const struct value *amd = table_row(&sample.gpus, 0), *nvidia = table_row(&sample.gpus, 1);

	for (size_t i = 0; i < ARRAY_SIZE(steps); i++) {
		fprintf(log, "3,%zu,%d000000,-;%s\n", i, steps[i].seconds, steps[i].text);
		fflush(log);
		event_counts_fill(counts, &sample, false);
		assert_string_equal(amd[GPU_EVENT_FAULT].text, steps[i].amd_fault);
		assert_string_equal(nvidia[GPU_EVENT_FAULT].text, steps[i].nvidia_fault);
		assert_int_equal(amd[GPU_EVENT_RECOVERED].number, steps[i].amd_recovered);
	}
	assert_int_equal(amd[GPU_RESETS].number, 3);
	event_counts_close(counts);
	sample_free(&sample);
	destroy(root, "dev", "kmsg", log);
	destroy(root, "proc", "uptime", uptime);
	rmdir(root);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_a_fault_lasts_until_its_gpu_recovers),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
