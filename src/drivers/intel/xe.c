/* SPDX-License-Identifier: MIT */
#include "drivers/intel/intel.h"
#include "linux/sysroot.h"
#include "util/text.h"

#define TILE_LIMIT 2

static const struct gt_files gt_files = {
	.actual = "freq0/act_freq",
	.requested = "freq0/cur_freq",
	.lowest = "freq0/rpn_freq",
	.highest = "freq0/rp0_freq",
	.throttle_dir = "/freq0/throttle",
	.throttle_status = "status",
	.throttle_prefix = "reason_",
	.idle_ms = "gtidle/idle_residency_ms",
	.idle_status = "gtidle/idle_status",
};

static const struct sensor sensors[] = {
	{ .field = GPU_TEMP, .file = "temp#_input", .hwmon = true, .label = "pkg" },
	{ .field = GPU_TEMP_MEM, .file = "temp#_input", .hwmon = true, .label = "vram" },
	{ .field = GPU_TEMP_LIMIT, .file = "temp#_crit", .hwmon = true, .label = "pkg" },
	{ .field = GPU_POWER_LIMIT_DEFAULT,
	  .file = "power1_rated_max",
	  .hwmon = true,
	  .zero_is_absent = true },
	{ .field = GPU_POWER_LIMIT_DEFAULT,
	  .file = "power2_rated_max",
	  .hwmon = true,
	  .zero_is_absent = true },
	{ .field = GPU_VOLTAGE, .file = "in#_input", .hwmon = true, .label = "pkg" },
	{ .field = GPU_FREQ_MEM_MAX, .file = "tile0/memory/freq0/max_freq", .scale = MEGAHERTZ },
};

#define LIMIT(name)                                                                             \
	{                                                                                       \
		.field = GPU_POWER_LIMIT, .file = (name), .hwmon = true, .zero_is_absent = true \
	}

/* Channel 1 is the card, and channel 2 the chip on it. */
static const struct sensor power_sensors[] = {
	{ .field = GPU_POWER, .file = "energy2_input", .hwmon = true },
	{ .field = GPU_POWER, .file = "energy1_input", .hwmon = true },
	{ .field = GPU_POWER_PACKAGE, .file = "energy#_input", .hwmon = true, .label = "card" },
	/* The sustained limit, or on a board without one the burst limit. */
	LIMIT("power1_max"),
	LIMIT("power2_max"),
	LIMIT("power1_cap"),
	LIMIT("power2_cap"),
};

static bool is_media(const struct device *device, const struct gt *gt)
{
	char name[32];

	if (sysroot_read(PATHF("%s/%s/gtidle/name", device->gpu.path, gt->dir), name,
			 sizeof(name)) < 0)
		return false;
	return strstr(name, "-mc");
}

/* GTs are numbered across tiles, with gaps where a tile has no media half. */
static void find_gts(struct device *device, struct gt_set *set)
{
	set->files = &gt_files;
	for (int tile = 0; tile < TILE_LIMIT; tile++) {
		for (int number = 0; number < GT_LIMIT; number++) {
			struct gt *gt =
				gt_add(set, device, PATHF("tile%d/gt%d", tile, number), number);

			if (gt && number > 0)
				gt->media = is_media(device, gt);
		}
	}
}

/* An open engine counter keeps the GPU out of runtime suspend until it is closed. */
static void prepare_engines(struct device *device, struct intel *intel)
{
	if (!device->may_sleep) {
		engines_open_xe(&intel->engines, &device->gpu, &intel->gts);
	} else if (intel->engines.tried) {
		engines_close(&intel->engines);
		/* No GT could idle while they were open. */
		gt_forget_idle_time(&intel->gts);
	}
}

static void xe_read(struct device *device, struct reading *reading)
{
	const struct intel_variant variant = {
		.find_gts = find_gts,
		.prepare_engines = prepare_engines,
		.memory = &xe_memory_query,
		.sensors = sensors,
		.n_sensors = ARRAY_SIZE(sensors),
		.power_sensors = power_sensors,
		.n_power_sensors = ARRAY_SIZE(power_sensors),
	};

	intel_read(device, reading, &variant);
}

const struct driver xe_driver = {
	.name = "xe",
	.vendor = &intel_vendor,
	.data_size = sizeof(struct intel),
	.holds_resources = true,
	.fdinfo_engines = INTEL_FDINFO_ENGINES,
	.fdinfo_wakes = true,
	.peek = intel_peek,
	.read = xe_read,
	.close = intel_close,
};
