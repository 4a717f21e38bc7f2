/* SPDX-License-Identifier: MIT */
/* Any driver that has no file of its own here: whatever the kernel's common interfaces give. */
#include "drivers/generic.h"

#include "drivers/common/hwmon.h"

static const struct sensor sensors[] = {
	{ .field = GPU_POWER, .file = "power1_average", .hwmon = true },
	{ .field = GPU_POWER, .file = "power1_input", .hwmon = true },
	{ .field = GPU_POWER_LIMIT, .file = "power1_cap", .hwmon = true, .zero_is_absent = true },
	{ .field = GPU_POWER_LIMIT, .file = "power1_max", .hwmon = true, .zero_is_absent = true },
	{ .field = GPU_ENERGY, .file = "energy1_input", .hwmon = true },
	{ .field = GPU_VOLTAGE, .file = "in0_input", .hwmon = true, .zero_is_absent = true },
	{ .field = GPU_TEMP, .file = "temp1_input", .hwmon = true },
	/* nouveau slows down at the first of these; radeon has only the second. */
	{ .field = GPU_TEMP_LIMIT, .file = "temp1_max", .hwmon = true, .zero_is_absent = true },
	{ .field = GPU_TEMP_LIMIT, .file = "temp1_crit", .hwmon = true, .zero_is_absent = true },
	{ .field = GPU_FREQ, .file = "freq1_input", .hwmon = true },
};

/* Intel's. */
static const struct sensor npu_sensors[] = {
	{ .field = GPU_SYSMEM_USED, .file = "npu_memory_utilization" },
	{ .field = GPU_FREQ, .file = "npu_current_frequency_mhz", .scale = MEGAHERTZ },
	{ .field = GPU_FREQ_MAX, .file = "npu_max_frequency_mhz", .scale = MEGAHERTZ },
};

static void generic_read(struct device *device, struct reading *reading)
{
	if (!device->gpu.path[0])
		return;
	sensors_read(device, reading, sensors, ARRAY_SIZE(sensors));
	hwmon_read_fans(device, reading);
	if (device->gpu.accel >= 0)
		sensors_read(device, reading, npu_sensors, ARRAY_SIZE(npu_sensors));
	if (!device->gpu.on_pci && !device->gpu.display_only)
		soc_read(device, reading);
	load_read(device, reading);
}

const struct driver generic_driver = {
	.name = "generic",
	.data_size = sizeof(struct generic),
	.read = generic_read,
};
