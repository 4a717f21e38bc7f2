/* SPDX-License-Identifier: MIT */
/* Any driver that has no file of its own here: whatever the kernel's common interfaces give. */
#include "drivers/generic.h"

#include "drivers/common/hwmon.h"
#include "drivers/common/runtime-pm.h"
#include "drivers/older-cards.h"
#include "drivers/soc/soc.h"
#include "linux/proc/descriptors.h"
#include "linux/proc/fdinfo.h"
#include "util/text.h"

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

static void generic_read(struct device *device, struct reading *reading)
{
	const struct gpu *gpu = &device->gpu;

	if (!gpu->path[0])
		return;
	if (gpu->accel >= 0 || (!gpu->on_pci && !gpu->display_only))
		soc_read(device, reading);
	/* hwmon is the one source here that may wake a device. */
	if (generic_naps(gpu) && power_is_suspended(device)) {
		if (hwmon_path(device, "name", NULL))
			reading_give_up(reading, VALUE_ASLEEP);
		return;
	}
	sensors_read(device, reading, sensors, ARRAY_SIZE(sensors));
	hwmon_read_fans(device, reading);
	older_card_read(device, reading);
	hwmon_read_margin(device, reading, "max");
	hwmon_read_margin(device, reading, "crit");
}

bool generic_naps(const struct gpu *gpu)
{
	return (!gpu->on_pci || gpu->accel >= 0) &&
	       text_has_word("intel_vpu amdxdna rocket ethosu RKNPU panfrost panthor tyr lima mali "
			     "adreno kgsl-3d v3d vc4_v3d etnaviv-gpu powervr gk20a",
			     " ", gpu->driver);
}

bool generic_fdinfo_engines(const char *driver, unsigned int *engines)
{
	static const struct {
		const char *driver;
		unsigned int engines;
	} known[] = {
		{ "v3d", ENGINE_RENDER | ENGINE_COMPUTE | ENGINE_COPY },
		{ "panfrost", ENGINE_RENDER },
		{ "panthor", ENGINE_RENDER },
		{ "msm", ENGINE_RENDER },
		{ "msm_dpu", ENGINE_RENDER },
		{ "adreno", ENGINE_RENDER },
		{ "amdxdna", ENGINE_COMPUTE },
		{ "nouveau", 0 },
		{ "radeon", 0 },
		{ "intel_vpu", 0 },
		{ "asahi", 0 },
		{ "virtio_gpu", 0 },
		{ "RKNPU", 0 },
		{ "vc4_v3d", 0 },
		{ "lima", 0 },
		{ "vmwgfx", 0 },
	};

	for (size_t i = 0; i < ARRAY_SIZE(known); i++) {
		if (text_equal(driver, known[i].driver)) {
			*engines = known[i].engines;
			return true;
		}
	}
	*engines = ENGINES_ALL;
	return false;
}

const struct driver generic_driver = {
	.name = "generic",
	.data_size = sizeof(struct soc),
	.client_nodes = NODE_SOC,
	.peek = soc_peek,
	.read = generic_read,
};
