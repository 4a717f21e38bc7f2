/* SPDX-License-Identifier: MIT */
/* GPUs bound to NVIDIA's own driver, 470 and up. */
#include "drivers/nvml/nvml.h"

#include <ctype.h>
#include <fnmatch.h>

#include "drivers/common/hwmon.h"
#include "drivers/common/runtime-pm.h"
#include "drivers/driver.h"
#include "drivers/nvml/install.h"
#include "drivers/nvml/query.h"
#include "drivers/soc/soc.h"
#include "linux/proc/descriptors.h"
#include "linux/sysroot.h"
#include "util/parse.h"
#include "util/text.h"

/* A vGPU has the id of its card, but the name of its profile, such as "NVIDIA A10-4Q". */
static bool names_vgpu(const char *name)
{
	static const char *const profiles[] = { "*-*[0-9][ABCQ]", "*-*CME", "GRID *-*", "* DC-*" };

	for (size_t i = 0; i < ARRAY_SIZE(profiles); i++)
		if (fnmatch(profiles[i], name, 0) == 0)
			return true;
	return false;
}

static void take_entry(struct reading *reading, const char *key, char *text, const char *source)
{
	int64_t minor;

	/* Until the GPU has been used, the module has only placeholders. */
	if (!*text || strchr(text, '?') || text_equal(text, "Unknown") || text_equal(text, "N/A"))
		return;

	if (text_equal(key, "Model")) {
		reading_set_text(reading, GPU_NAME, text, source);
		if (names_vgpu(text))
			reading_set_text(reading, GPU_TYPE, "virtual", source);
	} else if (text_equal(key, "GPU UUID")) {
		reading_set_text(reading, GPU_UUID, text, source);
	} else if (text_equal(key, "Video BIOS") && text[strspn(text, "0.")]) {
		/* As NVML spells it. */
		for (char *c = text; *c; c++)
			*c = (char)toupper((unsigned char)*c);
		reading_set_text(reading, GPU_VBIOS, text, source);
	} else if (text_equal(key, "Device Minor") && parse_int(text, &minor) == 0) {
		reading_set(reading, GPU_MINOR, minor, source);
	}
}

void nvml_procfs_parse(char *text, struct reading *reading, const char *source)
{
	while (text) {
		char *line = strsep(&text, "\n");
		const char *key = strsep(&line, ":");

		if (line)
			take_entry(reading, key, text_trim(line), source);
	}
}

static bool nvml_procfs_is_wanted(const struct reading *reading)
{
	return reading_wants(reading, GPU_NAME) || reading_wants(reading, GPU_UUID) ||
	       reading_wants(reading, GPU_VBIOS) || reading_wants(reading, GPU_MINOR) ||
	       reading_wants(reading, GPU_TYPE);
}

/* Before driver 590 this wakes a sleeping GPU. */
static void nvml_procfs_read(const struct gpu *gpu, struct reading *reading)
{
	char address[PCI_ADDRESS_SIZE], path[PATH_SIZE], text[2048];

	if (!gpu->on_pci || !nvml_procfs_is_wanted(reading))
		return;

	/* Not kept open like a sensor: while it is, the module holds a lock against suspend. */
	path_format(path, "/proc/driver/nvidia/gpus/%s/information",
		    pci_address_format(address, &gpu->address));
	if (sysroot_read(path, text, sizeof(text)) >= 0)
		nvml_procfs_parse(text, reading, path);
}

static unsigned int only_index = UINT_MAX;

void nvml_list_gpus_narrow(unsigned int index)
{
	only_index = index;
}

/* In WSL2 and in sandboxes, NVML shows GPUs that sysfs does not. */
static bool nvml_may_know_more(void)
{
	if (nvml_named_library())
		return true;
	/* A Jetson has the node too, but its GPU is in sysfs with no address to match. */
	return nvml_may_load() &&
	       (sysroot_exists("/dev/nvidiactl") || sysroot_exists("/dev/dxg")) &&
	       !sysroot_exists("/sys/module/nvgpu");
}

static unsigned int nvml_gpus_heard_of(void)
{
	return library_gpus.counted + library_gpus.not_found;
}

/* A GPU without a handle is listed all the same, and its readings say why they are missing. */
static struct gpu describe_gpu(unsigned int index)
{
	struct gpu gpu = GPU_UNKNOWN;
	struct nvml_pci_info pci = { 0 };
	struct nvml_device *handle;

	text_copy(gpu.driver, sizeof(gpu.driver), nvml_driver.name);
	text_copy(gpu.vendor, sizeof(gpu.vendor), pci_vendor_word(VENDOR_NVIDIA));
	gpu.vendor_id = VENDOR_NVIDIA;
	gpu.library_index = (int)index;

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

static size_t nvml_list_gpus(struct gpu *gpus, size_t limit, struct reading *reading)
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

/* From this version on, procfs prints what the module has cached and leaves the GPU alone. */
#define FIRST_QUIET_PROCFS 590
#define DEVICE_GB10 0x2e12
#define DEVICE_THOR 0x2b00

bool nvml_is_integrated(const struct gpu *gpu)
{
	return gpu->device_id == DEVICE_GB10 || gpu->device_id == DEVICE_THOR;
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
	if (strtol(version, NULL, 10) >= FIRST_QUIET_PROCFS ||
	    (reading_wants(reading, GPU_TYPE) && !power_may_suspend(device)))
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

/* On a Jetson Thor, NVML may have neither clocks nor a temperature. */
static void read_thor(struct device *device, struct reading *reading)
{
	static const struct sensor clocks[] = {
		{ .field = GPU_FREQ, .file = "/sys/class/devfreq/gpu-gpc-0/cur_freq" },
		{ .field = GPU_FREQ_MIN, .file = "/sys/class/devfreq/gpu-gpc-0/min_freq" },
		{ .field = GPU_FREQ_MAX, .file = "/sys/class/devfreq/gpu-gpc-0/max_freq" },
		{ .field = GPU_FREQ_VIDEO, .file = "/sys/class/devfreq/gpu-nvd-0/cur_freq" },
	};
	struct nvml_gpu *kept = device->data;

	sensors_read(device, reading, clocks, ARRAY_SIZE(clocks));
	soc_read_temperature(&kept->zones, device, reading);
}

static void nvml_read(struct device *device, struct reading *reading)
{
	struct query query;

	nvml_procfs_read(&device->gpu, reading);
	if (device->gpu.device_id == DEVICE_THOR)
		read_thor(device, reading);

	query_begin(&query, device, reading);
	nvml_read_sensors(&query);
	nvml_read_throttling(&query);
	nvml_read_activity(&query);
	nvml_read_memory(&query);
	nvml_read_health(&query);
	nvml_read_links(&query);
	nvml_read_fabric(&query);
	nvml_read_wear(&query);
	check_alive(&query);
	nvml_read_identity(&query);
	nvml_read_topology(&query);
	if (reading->extras & WANT_PARTITIONS)
		nvml_read_partitions(&query);
	if (reading->extras & (WANT_PROCESSES | WANT_PROCESS_LOAD))
		nvml_read_processes(&query);
	query_end(&query);
}

static void nvml_close(struct device *device)
{
	struct nvml_gpu *kept = device->data;

	if (!kept->holds_library)
		return;
	nvml_activity_close(&kept->activity);
	/* Shutting down is a request to the GPU too. A GPU that fell asleep is not woken. */
	if (power_is_suspended(device))
		library_hand_over();
	else
		library_release();
}

static bool nvml_can_suspend(struct device *device)
{
	char address[PCI_ADDRESS_SIZE], file[1024];

	pci_address_format(address, &device->gpu.address);
	/* Not kept open like a sensor: older modules hold a lock against suspend while it is. */
	if (sysroot_read(PATHF("/proc/driver/nvidia/gpus/%s/power", address), file, sizeof(file)))
		return true;

	const char *status = text_after(file, "Runtime D3 status:") ?: "";
	status += strspn(status, " \t");
	return !text_after(status, "Disabled") && !text_after(status, "Not supported");
}

static bool is_integrated(struct device *device)
{
	return nvml_is_integrated(&device->gpu);
}

static const struct vendor nvidia_vendor = { .id = VENDOR_NVIDIA, .is_integrated = is_integrated };

static const struct vendor_library nvml_library = {
	.id = LIBRARY_NVML,
	.name = "NVML",
	.slow_start =
		"NVIDIA's driver to start, which is slow without persistence mode; nvidia-persistenced turns that on",
	.list_source = "NVML's process lists",
	.first_own_field = GPU_NVML_INDEX,
	.last_own_field = GPU_NVML_VERSION,
	.start_error_field = GPU_NVML_START_ERROR,
	.unknown_error = NV_ERROR_UNKNOWN,
	.list_too_long = NV_ERROR_INSUFFICIENT_SIZE,
	.may_know_more = nvml_may_know_more,
	.gpus_heard_of = nvml_gpus_heard_of,
	.list_gpus = nvml_list_gpus,
	.watch_events = nvml_watch_events,
};

const struct driver nvml_driver = {
	.name = "nvidia",
	.vendor = &nvidia_vendor,
	.library = &nvml_library,
	.data_size = sizeof(struct nvml_gpu),
	.client_nodes = NODES_NVIDIA,
	.peek = nvml_peek,
	.read = nvml_read,
	.close = nvml_close,
	.can_suspend = nvml_can_suspend,
};
