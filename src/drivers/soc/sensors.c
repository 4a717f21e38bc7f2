/* SPDX-License-Identifier: MIT */
#include "drivers/common/hwmon.h"
#include "drivers/common/runtime-pm.h"
#include "drivers/soc/soc.h"
#include "linux/discover.h"
#include "linux/sysroot.h"
#include "util/clock.h"
#include "util/text.h"

/* The files of Intel's NPU driver. */
static const struct sensor npu_sensors[] = {
	{ .field = GPU_SYSMEM_USED, .file = "npu_memory_utilization" },
	{ .field = GPU_FREQ, .file = "npu_current_frequency_mhz", .scale = MEGAHERTZ },
	{ .field = GPU_FREQ_MIN, .file = "freq/hw_min_freq", .scale = MEGAHERTZ },
	{ .field = GPU_FREQ_MAX, .file = "npu_max_frequency_mhz", .scale = MEGAHERTZ },
};

/* Sets PATH to the only entry of DIRECTORY that has WORD in its name, if there is just one. */
static bool find_only(const char *directory, const char *word, char path[PATH_SIZE])
{
	AUTO(closedirp) DIR *dir = sysroot_opendir(directory);
	size_t count = 0;

	for (const struct dirent *entry; dir && (entry = readdir(dir));)
		if (entry->d_name[0] != '.' && strstr(entry->d_name, word) && count++ == 0)
			path_format(path, "%s/%s", directory, entry->d_name);
	if (count != 1)
		path[0] = '\0';
	return count == 1;
}

const char *soc_devfreq_path(struct device *device, const char *file, char path[PATH_SIZE])
{
	struct soc *soc = device->data;
	const struct gpu *gpu = &device->gpu;

	/* A Jetson's directory may appear long after its driver has been bound. */
	if (!soc->devfreq[0] && clock_monotonic() >= soc->seek_devfreq_at) {
		soc->seek_devfreq_at = clock_monotonic() + SECOND;
		/* In a copy of sysfs that lacks the Adreno, msm's display controller stands for it.
		 */
		if (!find_only(PATHF("%s/devfreq", gpu->path), "", soc->devfreq) &&
		    text_after(gpu->driver, "msm"))
			find_only("/sys/class/devfreq", "gpu", soc->devfreq);
	}
	return soc->devfreq[0] ? path_format(path, "%s/%s", soc->devfreq, file) : "";
}

static void read_devfreq(struct device *device, struct reading *reading)
{
	static const struct {
		enum gpu_field field;
		const char *file;
	} clocks[] = {
		{ GPU_FREQ, "cur_freq" },
		{ GPU_FREQ_REQ, "target_freq" },
		{ GPU_FREQ_MIN, "min_freq" },
		{ GPU_FREQ_MAX, "max_freq" },
	};
	char path[PATH_SIZE];

	for (size_t i = 0; i < ARRAY_SIZE(clocks); i++)
		if (reading_wants(reading, clocks[i].field) &&
		    *soc_devfreq_path(device, clocks[i].file, path))
			reading_put(reading, clocks[i].field, device_read_number(device, path, 1),
				    path);
}

static void read_operating_points(struct device *device, struct reading *reading)
{
	static const char source[] = "of_node/operating-points-v2";
	struct soc *soc = device->data;

	if (!reading_wants_any(reading, GPU_FREQ_MIN, GPU_FREQ_MAX))
		return;
	if (!soc->sought_clocks)
		soc->clocks = device_tree_clocks(&device->gpu);
	soc->sought_clocks = true;
	if (!soc->clocks.highest)
		return;
	reading_set(reading, GPU_FREQ_MIN, soc->clocks.lowest, source);
	reading_set(reading, GPU_FREQ_MAX, soc->clocks.highest, source);
}

/* A Raspberry Pi has one sensor for the whole chip, which its device tree names after the CPU. */
static const char *zone_word(const struct gpu *gpu)
{
	if (text_equal(gpu->vendor, "broadcom"))
		return "cpu";
	return gpu_is_npu(gpu) ? "npu" : "gpu";
}

void soc_read_temperature(struct zones *zones, struct device *device, struct reading *reading)
{
	char path[PATH_SIZE];

	if (!reading_wants(reading, GPU_TEMP))
		return;

	struct value temp = zones_read(zones, device, zone_word(&device->gpu), path);

	/* A Jetson's sensor goes off with its GPU, and then fails or says -256 degrees. */
	if ((temp.state == VALUE_INVALID || (value_ok(&temp) && temp.number == -256 * DEGREE)) &&
	    power_is_suspended(device))
		temp = value_missing(VALUE_ASLEEP);
	reading_put(reading, GPU_TEMP, temp, path);
}

void soc_read(struct device *device, struct reading *reading)
{
	struct soc *soc = device->data;

	if (device->gpu.accel >= 0)
		sensors_read(device, reading, npu_sensors, ARRAY_SIZE(npu_sensors));
	if (!device->gpu.on_pci) {
		read_devfreq(device, reading);
		read_operating_points(device, reading);
		soc_read_temperature(&soc->zones, device, reading);
	}
	soc_read_load(device, reading);
}
