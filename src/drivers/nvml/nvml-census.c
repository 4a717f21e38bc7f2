/* SPDX-License-Identifier: MIT */
#include "drivers/nvml/nvml-census.h"

#include "drivers/driver.h"
#include "drivers/nvml/install.h"
#include "drivers/nvml/query.h"
#include "util/text.h"

static unsigned int only_index = UINT_MAX;

void nvml_list_gpus_narrow(unsigned int index)
{
	only_index = index;
}

bool nvml_may_know_more(void)
{
	if (nvml_named_library())
		return true;
	/* A Jetson has the node too, but its GPU is in sysfs, and NVML gives no address to match.
	 */
	return nvml_may_load() &&
	       (sysroot_exists("/dev/nvidiactl") || sysroot_exists("/dev/dxg")) &&
	       !sysroot_exists("/sys/module/nvgpu");
}

unsigned int nvml_gpus_heard_of(void)
{
	return library_gpus.counted + library_gpus.not_found;
}

/* One without a handle is listed all the same, and its readings say why they are missing. */
static struct gpu describe_gpu(unsigned int index)
{
	struct gpu gpu = GPU_UNKNOWN;
	struct nvml_pci_info pci = { 0 };
	struct nvml_device *handle;

	text_copy(gpu.driver, sizeof(gpu.driver), nvml_driver.name);
	text_copy(gpu.vendor, sizeof(gpu.vendor), pci_vendor_word(VENDOR_NVIDIA));
	gpu.vendor_id = VENDOR_NVIDIA;
	gpu.nvml_index = (int)index;

	if (NVML(nvmlDeviceGetHandleByIndex_v2, index, &handle) != NV_SUCCESS)
		return gpu;
	if (index < ARRAY_SIZE(library_gpus.handles))
		library_gpus.handles[index] = handle;
	if (NVML(nvmlDeviceGetPciInfo_v3, handle, &pci) == NV_SUCCESS) {
		gpu.on_pci = nvml_pci_address(&pci, &gpu.address);
		gpu.device_id = (uint16_t)(pci.id >> 16);
	}
	return gpu;
}

static size_t list_gpus(struct gpu *gpus, size_t limit, struct reading *reading)
{
	const unsigned int count = library_gpus.counted;
	const int code = library_gpus.count_failure;

	if (code != NV_SUCCESS) {
		reading_note(reading, "NVML failed to count its GPUs with error %d: %s", code,
			     nvml_code_text(code));
		reading_set(reading, GPU_NVML_START_ERROR, code, "NVML");
		return 0;
	}
	if (only_index < count) {
		gpus[0] = describe_gpu(only_index);
		return 1;
	}
	for (unsigned int index = 0; index < MIN(count, limit); index++)
		gpus[index] = describe_gpu(index);
	return MIN(count, limit);
}

size_t nvml_list_gpus(struct gpu *gpus, size_t limit, struct reading *reading)
{
	size_t count = 0;

	driver_loading(true);
	if (library_acquire(reading) == NV_SUCCESS) {
		count = list_gpus(gpus, limit, reading);
		/* The readings that follow would otherwise bring every GPU up a second time. */
		library_hand_over();
	}
	driver_loading(false);
	return count;
}
