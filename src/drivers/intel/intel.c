/* SPDX-License-Identifier: MIT */
#include "drivers/intel/intel.h"

#include <string.h>

#include "linux/sysroot.h"
#include "util/clock.h"
#include "util/text.h"

#define FAN_LIMIT 3
/* In less, a fan at a usual speed may not finish one turn, and would read as stopped. */
#define FAN_SPAN (80 * MILLISECOND)
/* Under --wake, the time suspended runs on from when it is read until a sensor wakes the GPU. */
#define WAKING_MS 5

/* In a guest there is no physfn, and a virtual function has the id of the whole GPU. */
static bool is_virtual_function(const struct gpu *gpu)
{
	const char *gt = PATHF("%s/tile0/gt0", gpu->path);

	if (sysroot_exists(PATHF("%s/physfn", gpu->path)))
		return true;
	/* xe gives a virtual function engines, but no control of clocks or idle states. */
	return text_equal(gpu->driver, "xe") && !sysroot_exists(PATHF("%s/freq0", gt)) &&
	       !sysroot_exists(PATHF("%s/gtidle", gt)) && sysroot_exists(PATHF("%s/engines", gt));
}

/* A guest may have either kind at any address, so away from the usual one the id decides. */
static bool is_on_processor(const struct gpu *gpu)
{
	/* The high byte of the device ids, from the kernel's pciids.h. */
	static const uint8_t cards[] = { 0x0b, 0x49, 0x4f, 0x56, 0x67, 0xe2 };
	static const uint8_t processors[] = { 0x01, 0x04, 0x0a, 0x0c, 0x0d, 0x0f, 0x16, 0x19,
					      0x1a, 0x22, 0x31, 0x3e, 0x45, 0x46, 0x4c, 0x4e,
					      0x59, 0x5a, 0x64, 0x7d, 0x87, 0x8a, 0x9a, 0x9b,
					      0xa7, 0xb0, 0xb6, 0xd7, 0xfd };
	const int family = gpu->device_id >> 8;

	if (gpu->address.bus != 0)
		return memchr(processors, family, sizeof(processors));
	return gpu->address.device == 2 || !memchr(cards, family, sizeof(cards));
}

static enum intel_type find_type(const struct gpu *gpu)
{
	/* Only cards have sensors. */
	if (sysroot_exists(PATHF("%s/hwmon", gpu->path)))
		return INTEL_DISCRETE;
	if (is_virtual_function(gpu))
		return INTEL_VIRTUAL;
	return is_on_processor(gpu) ? INTEL_INTEGRATED : INTEL_DISCRETE;
}

enum intel_type intel_type(struct device *device)
{
	struct intel *intel = device->data;

	if (intel->type == INTEL_UNKNOWN)
		intel->type = find_type(&device->gpu);
	return intel->type;
}

static bool is_integrated(struct device *device)
{
	return find_type(&device->gpu) == INTEL_INTEGRATED;
}

const struct vendor intel_vendor = {
	.id = VENDOR_INTEL,
	.npu_id = VENDOR_INTEL,
	/* An Arc's own files always say 2.5 GT/s x1. */
	.has_placeholder_link = true,
	.is_integrated = is_integrated,
};

void intel_peek(struct device *device, struct reading *reading)
{
	if (!reading_wants(reading, GPU_TYPE))
		return;

	const enum intel_type type = intel_type(device);

	if (type == INTEL_VIRTUAL)
		reading_set_text(reading, GPU_TYPE, "virtual",
				 "physfn, or the files that it lacks");
	else
		reading_set_text(reading, GPU_TYPE,
				 type == INTEL_DISCRETE ? "discrete" : "integrated",
				 "its address and id, and whether it has hwmon");
}

/* The driver counts turns since anyone last asked, so the first answer may be hours old. */
static void read_fans(struct device *device, struct reading *reading)
{
	struct intel *intel = device->data;
	const char *source =
		"hwmon fan*_input: whole turns since the last read, so coarse within a second";
	const int64_t now = clock_monotonic();
	struct value fastest = value_missing(VALUE_UNSUPPORTED);

	if (!reading_wants(reading, GPU_FAN_RPM))
		return;
	if (intel->fans_read_at && now - intel->fans_read_at < FAN_SPAN) {
		reading_fail(reading, GPU_FAN_RPM, VALUE_PENDING, source);
		return;
	}
	for (int i = 1; i <= FAN_LIMIT; i++) {
		const struct sensor sensor = { .file = PATHF("fan%d_input", i), .hwmon = true };
		const struct value speed = sensor_read(device, &sensor, NULL);

		if (speed.state != VALUE_UNSUPPORTED)
			fastest = fastest.state == VALUE_UNSUPPORTED ? speed
								     : value_higher(fastest, speed);
	}
	if (fastest.state == VALUE_UNSUPPORTED)
		return;
	/* A snapshot holds a first answer. */
	if (value_ok(&fastest) && (!intel->fans_read_at || sysroot_is_snapshot()))
		fastest = value_missing(VALUE_PENDING);
	intel->fans_read_at = now;
	reading_put(reading, GPU_FAN_RPM, fastest, source);
}

static void read_power(struct device *device, struct reading *reading)
{
	struct intel *intel = device->data;

	if (!reading_wants_any(reading, GPU_POWER, GPU_ENERGY) &&
	    !reading_wants(reading, GPU_POWER_LIMIT_DEFAULT))
		return;
	if (intel_type(device) == INTEL_INTEGRATED)
		power_read_rapl(&intel->power, device, reading);
	else
		power_read_card(&intel->power, device, reading);
}

/*
 * A GPU can suspend and resume between two samples. Its idle counter then stands still, which
 * looks like load, and the driver takes an energy register that was reset for one that wrapped.
 */
static void forget_counters_after_sleep(struct device *device)
{
	struct intel *intel = device->data;

	if (!device->may_sleep)
		return;

	const struct value suspended =
		device_read_number(device, "power/runtime_suspended_time", 1);
	const int64_t before = intel->suspended_ms;

	if (!value_ok(&suspended) || suspended.number < 0)
		return;
	intel->suspended_ms = suspended.number;
	if (suspended.number - before <= WAKING_MS)
		return;
	intel->fans_read_at = 0;
	memset(intel->tiles, 0, sizeof(intel->tiles));
	gt_forget_idle_time(&intel->gts);
	/* RAPL is the processor's, and counts on. */
	if (intel_type(device) != INTEL_INTEGRATED)
		memset(intel->power.energy_rates, 0, sizeof(intel->power.energy_rates));
}

static bool wants_gts(const struct reading *reading)
{
	return engines_wanted(reading) ||
	       reading_wants_any(reading, GPU_FREQ, GPU_THROTTLE_DETAIL) ||
	       reading_wants_any(reading, GPU_ECC_CORRECTED, GPU_ECC_UNCORRECTED) ||
	       reading->extras & WANT_PARTITIONS;
}

void intel_read(struct device *device, struct reading *reading, const struct intel_variant *variant)
{
	struct intel *intel = device->data;
	const bool with_gts = wants_gts(reading);
	struct memory_regions regions = { 0 };

	forget_counters_after_sleep(device);
	if (with_gts && !intel->gts.files)
		variant->find_gts(device, &intel->gts);

	/* Most reads rouse an idle GT, so what tells that it idles comes before them. */
	if (with_gts)
		gt_read_actual_clocks(&intel->gts, device, reading);
	if (engines_wanted(reading))
		variant->read_load(device, reading);
	read_power(device, reading);
	sensors_read(device, reading, variant->sensors, variant->n_sensors);
	hwmon_read_margin(device, reading, "crit");
	package_read_temperature(device, reading);
	read_fans(device, reading);
	if (with_gts) {
		gt_read_throttle(&intel->gts, device, reading);
		gt_read_set_clocks(&intel->gts, device, reading);
	}
	if (reading_wants_any(reading, GPU_MEM_USED, GPU_SYSMEM_TOTAL))
		memory_read(&intel->node, variant->memory, intel_type(device) == INTEL_INTEGRATED,
			    device, reading, &regions);
	if (reading->extras & WANT_PARTITIONS)
		tiles_read(device, reading, &regions);
}

void intel_close(struct device *device)
{
	struct intel *intel = device->data;

	engines_close(&intel->engines);
	power_close(&intel->power);
	render_node_close(&intel->node);
}
