/* SPDX-License-Identifier: MIT */
#include "drivers/intel/intel.h"

/* The kernel prints 32 bits of milliseconds. */
#define RC6_WRAP (INT64_C(1) << 32)

static const struct gt_files gt_files = {
	.actual = "rps_act_freq_mhz",
	.requested = "rps_cur_freq_mhz",
	.lowest = "rps_RPn_freq_mhz",
	.highest = "rps_RP0_freq_mhz",
	.resting = { "rps_RP1_freq_mhz", "rps_min_freq_mhz" },
	.throttle_dir = "",
	.throttle_status = "throttle_reason_status",
	.throttle_prefix = "throttle_reason_",
	.idle_ms = "rc6_residency_ms",
	.idle_enabled = "rc6_enable",
	.idle_wrap = RC6_WRAP,
};

/* In the card's own directory: all that a kernel before 5.19 has. */
static const struct gt_files card_files = {
	.actual = "gt_act_freq_mhz",
	.requested = "gt_cur_freq_mhz",
	.lowest = "gt_RPn_freq_mhz",
	.highest = "gt_RP0_freq_mhz",
	.resting = { "gt_RP1_freq_mhz", "gt_min_freq_mhz" },
	.idle_ms = "power/rc6_residency_ms",
	.idle_enabled = "power/rc6_enable",
	.idle_wrap = RC6_WRAP,
};

static const struct sensor sensors[] = {
	{ .field = GPU_TEMP, .file = "temp1_input", .hwmon = true },
	{ .field = GPU_VOLTAGE, .file = "in0_input", .hwmon = true },
};

static void find_gts(struct device *device, struct gt_set *set)
{
	const int card = device->gpu.card;

	for (int number = 0; number < GT_LIMIT; number++) {
		struct gt *gt =
			gt_add(set, device, PATHF("drm/card%d/gt/gt%d", card, number), number);

		if (!gt)
			break;
		/* A card's second GT is another tile; a processor's is its media half. */
		gt->media = number > 0 && intel_type(device) == INTEL_INTEGRATED;
	}
	set->files = set->n_gts ? &gt_files : &card_files;
	if (set->n_gts == 0)
		gt_add(set, device, PATHF("drm/card%d", card), 0);
}

static void i915_read(struct device *device, struct reading *reading)
{
	const struct intel_variant variant = {
		.find_gts = find_gts,
		.read_load = i915_read_load,
		.memory = &i915_memory_query,
		.sensors = sensors,
		.n_sensors = ARRAY_SIZE(sensors),
	};

	intel_read(device, reading, &variant);
	max_read_memory(device, reading);
	max_read_errors(device, reading);
}

const struct driver i915_driver = {
	.name = "i915",
	.vendor = &intel_vendor,
	.data_size = sizeof(struct intel),
	.holds_resources = true,
	.fdinfo_engines = INTEL_FDINFO_ENGINES,
	.peek = intel_peek,
	.read = i915_read,
	.close = intel_close,
};
