/* SPDX-License-Identifier: MIT */
/* GPUs bound to NVIDIA's own driver, 470 and up. */
#include "drivers/driver.h"
#include "drivers/nvml/install.h"
#include "drivers/nvml/nvml-procfs.h"
#include "drivers/nvml/query.h"
#include "util/text.h"

/* From this version on, procfs prints what the module has cached and leaves the GPU alone. */
#define FIRST_QUIET_PROCFS 590
#define DEVICE_GB10 0x2e12

bool nvml_is_integrated(const struct gpu *gpu)
{
	return gpu->device_id == DEVICE_GB10;
}

static bool wants_procfs(const struct reading *reading)
{
	return reading_wants(reading, GPU_DRIVER_VERSION) || nvml_procfs_is_wanted(reading);
}

static void nvml_peek(struct device *device, struct reading *reading)
{
	char version[NVML_VERSION_SIZE];

	if (nvml_is_integrated(&device->gpu))
		reading_set_text(reading, GPU_TYPE, "integrated", "the PCI id");
	else if (!device->gpu.path[0])
		reading_set_text(reading, GPU_TYPE, "discrete", "the PCI id");

	if (!wants_procfs(reading) || !nvml_module_version(version))
		return;
	reading_set_text(reading, GPU_DRIVER_VERSION, version, "the loaded nvidia module");
	if (strtol(version, NULL, 10) >= FIRST_QUIET_PROCFS)
		nvml_procfs_read(&device->gpu, reading);
}

/* sysfs goes on showing a GPU that has fallen off the bus; only a call finds that out. */
static void check_alive(struct query *query)
{
	unsigned int pstate;

	if (query->has_asked || !query_wants(query, GPU_STATE))
		return;

	const enum nvml_code code = NVML(nvmlDeviceGetPerformanceState, query->handle, &pstate);
	if (nvml_code_reason(code) != VALUE_UNSUPPORTED && code != NV_SUCCESS)
		reading_put(query->reading, GPU_STATE, query_failure(query, code), NULL);
}

static void nvml_read(struct device *device, struct reading *reading)
{
	struct query query;

	nvml_procfs_read(&device->gpu, reading);

	query_begin(&query, device, reading);
	nvml_read_sensors(&query);
	nvml_read_memory(&query);
	nvml_read_health(&query);
	check_alive(&query);
	nvml_read_identity(&query);
	if (reading->extras & WANT_PARTITIONS)
		nvml_read_partitions(&query);
	if (reading->extras & (WANT_PROCESSES | WANT_PROCESS_LOAD))
		nvml_read_processes(&query);
	query_end(&query);
}

static void nvml_close(struct device *device)
{
	const struct nvml_gpu *kept = device->data;
	const char *status;

	if (!kept->holds_library)
		return;
	/* Shutting down is a request to the GPU too. One that fell asleep regardless stays so. */
	if (device_read_text(device, "power/runtime_status", &status) == 0 &&
	    text_after(status, "suspend"))
		library_hand_over();
	else
		library_release();
}

const struct driver nvml_driver = {
	.name = "nvidia",
	.data_size = sizeof(struct nvml_gpu),
	.isolated = true,
	.peek = nvml_peek,
	.read = nvml_read,
	.close = nvml_close,
};
