/* SPDX-License-Identifier: MIT */
#include "drivers/intel/intel.h"
#include "linux/sysroot.h"
#include "util/text.h"

static const struct gt_files gt_files = {
	.actual = "freq0/act_freq",
	.requested = "freq0/cur_freq",
	.lowest = "freq0/rpn_freq",
	.highest = "freq0/rp0_freq",
	.resting = { "freq0/rpe_freq", "freq0/min_freq" },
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
	{ .field = GPU_VOLTAGE, .file = "in#_input", .hwmon = true, .label = "pkg" },
	{ .field = GPU_FREQ_MEM_MAX, .file = "tile0/memory/freq0/max_freq", .scale = MEGAHERTZ },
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

static void xe_read(struct device *device, struct reading *reading)
{
	const struct intel_variant variant = {
		.find_gts = find_gts,
		.read_load = xe_read_load,
		.memory = &xe_memory_query,
		.sensors = sensors,
		.n_sensors = ARRAY_SIZE(sensors),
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
