/* SPDX-License-Identifier: MIT */
/*
 * The kernel rescales its sysfs and hwmon files for each chip, so they come first. gpu_metrics,
 * the clock tables and at last an ioctl fill what they leave.
 */
#include "drivers/amdgpu/amdgpu.h"

#include "drivers/amdgpu/dpm.h"
#include "drivers/common/hwmon.h"
#include "linux/proc/descriptors.h"
#include "linux/proc/fdinfo.h"
#include "linux/sysroot.h"

#define MODEST_POWER (100 * WATT)
#define CAP_MARGIN 4

/* The driver's own bookkeeping, which it gives without touching the GPU. */
static const struct sensor memory_sensors[] = {
	{ .field = GPU_MEM_USED, .file = "mem_info_vram_used" },
	{ .field = GPU_MEM_TOTAL, .file = "mem_info_vram_total" },
};

static const struct sensor system_memory_sensors[] = {
	{ .field = GPU_SYSMEM_USED, .file = "mem_info_gtt_used" },
	{ .field = GPU_SYSMEM_TOTAL, .file = "mem_info_gtt_total" },
};

#define HWMON(id, name, ...)                                                \
	{                                                                   \
		.field = GPU_##id, .file = name, .hwmon = true, __VA_ARGS__ \
	}

/* Channels other than temperatures have the same number on every chip, which saves their labels. */
static const struct sensor sensors[] = {
	{ .field = GPU_UTIL, .file = "gpu_busy_percent", .scale = PERCENT },
	{ .field = GPU_UTIL_MEM, .file = "mem_busy_percent", .scale = PERCENT },
	{ .field = GPU_UTIL_VIDEO, .file = "vcn_busy_percent", .scale = PERCENT },
	HWMON(POWER_LIMIT, "power1_cap", .zero_is_absent = true),
	HWMON(POWER_LIMIT_DEFAULT, "power1_cap_default", .zero_is_absent = true),
	HWMON(POWER_LIMIT_MIN, "power1_cap_min"),
	HWMON(POWER_LIMIT_MAX, "power1_cap_max", .zero_is_absent = true),
	HWMON(VOLTAGE, "in0_input", .zero_is_absent = true),
	HWMON(TEMP, "temp#_input", .label = "edge", .zero_is_absent = true),
	HWMON(TEMP, "temp1_input", .zero_is_absent = true),
	HWMON(TEMP_HOTSPOT, "temp#_input", .label = "junction", .zero_is_absent = true),
	HWMON(TEMP_MEM, "temp#_input", .label = "mem", .zero_is_absent = true),
	HWMON(FREQ, "freq1_input"),
	HWMON(FREQ_MEM, "freq2_input"),
};

static const struct sensor power_sensors[] = {
	HWMON(POWER, "power1_average"),
	HWMON(POWER, "power1_input"),
};

static const struct sensor edge_limits[] = {
	HWMON(TEMP_LIMIT, "temp#_crit", .label = "edge", .zero_is_absent = true),
	HWMON(TEMP_LIMIT, "temp1_crit", .zero_is_absent = true),
};

static const struct sensor hotspot_limit =
	HWMON(TEMP_LIMIT, "temp#_crit", .label = "junction", .zero_is_absent = true);

bool amd_lacks(const struct reading *reading, enum gpu_field field)
{
	return reading_wants(reading, field) && reading->cells[field].state == VALUE_UNSUPPORTED;
}

bool amd_wants_power(struct device *device, const struct reading *reading)
{
	return reading_wants(reading, GPU_POWER) ||
	       (reading_wants(reading, GPU_POWER_PACKAGE) && amd_is_apu(device));
}

/* The cap is read only for a draw that is high, and that the last one seen does not explain. */
static bool is_far_over_cap(struct device *device, int64_t power)
{
	static const struct sensor sensor = HWMON(POWER_LIMIT, "power1_cap");
	struct amdgpu *amdgpu = device->data;

	if (power <= MODEST_POWER || power / CAP_MARGIN <= amdgpu->power_cap)
		return false;

	const struct value cap = sensor_read(device, &sensor, NULL);
	amdgpu->power_cap = value_ok(&cap) ? cap.number : 0;
	return amdgpu->power_cap >= WATT && power / CAP_MARGIN > amdgpu->power_cap;
}

void amd_put_power(struct device *device, struct reading *reading, struct value power,
		   const char *source)
{
	const bool matters =
		reading_wants(reading, GPU_POWER_PACKAGE) || (reading->extras & WANT_SOURCES);

	if (value_ok(&power) && amd_wants_power(device, reading) &&
	    (is_far_over_cap(device, power.number) ||
	     (power.number < LEAST_APU_POWER && amd_is_apu(device))))
		power = value_missing(VALUE_INVALID);
	if (matters && amd_is_apu(device)) {
		reading_put(reading, GPU_POWER, power, PATHF("%s; includes the CPU", source));
		reading_put(reading, GPU_POWER_PACKAGE, power, source);
	} else {
		reading_put(reading, GPU_POWER, power, source);
	}
}

static void read_power(struct device *device, struct reading *reading)
{
	for (size_t i = 0; i < ARRAY_SIZE(power_sensors) && amd_wants_power(device, reading); i++) {
		const char *path;
		const struct value power = sensor_read(device, &power_sensors[i], &path);

		if (*path)
			amd_put_power(device, reading, power, path);
	}
}

/* The limit must be that of the sensor which temp shows, and the MI300 has no edge sensor. */
static void read_temp_limit(struct device *device, struct reading *reading)
{
	sensors_read(device, reading, edge_limits, ARRAY_SIZE(edge_limits));
	if (reading_wants(reading, GPU_TEMP_LIMIT) && !hwmon_path(device, "temp#_input", "edge"))
		sensors_read(device, reading, &hotspot_limit, 1);
}

static struct dpm_clock read_clock_table(struct device *device, const char *file)
{
	const uint8_t *bytes;
	const ssize_t length = device_read_bytes(device, file, &bytes);

	if (length < 0) {
		const struct value reason = value_missing(device_reason((int)length));

		return (struct dpm_clock){ reason, reason, reason };
	}
	return dpm_parse_clock((const char *)bytes);
}

static void read_clock_tables(struct device *device, struct reading *reading)
{
	if (amd_lacks(reading, GPU_FREQ) ||
	    reading_wants_any(reading, GPU_FREQ_MIN, GPU_FREQ_MAX)) {
		const struct dpm_clock clock = read_clock_table(device, "pp_dpm_sclk");

		/* A level can be far from the actual clock, so it never stands in for a bad
		 * reading. */
		if (amd_lacks(reading, GPU_FREQ))
			reading_put(reading, GPU_FREQ, clock.current,
				    "pp_dpm_sclk; the current level");
		reading_put(reading, GPU_FREQ_MIN, clock.lowest, "pp_dpm_sclk");
		reading_put(reading, GPU_FREQ_MAX, clock.highest, "pp_dpm_sclk");
	}
	if (reading_wants_any(reading, GPU_FREQ_MEM, GPU_FREQ_MEM_MAX)) {
		const struct dpm_clock clock = read_clock_table(device, "pp_dpm_mclk");

		reading_put(reading, GPU_FREQ_MEM, clock.current, "pp_dpm_mclk; the current level");
		reading_put(reading, GPU_FREQ_MEM_MAX, clock.highest, "pp_dpm_mclk");
	}
	if (reading_wants(reading, GPU_FREQ_VIDEO))
		reading_put(reading, GPU_FREQ_VIDEO,
			    read_clock_table(device, "pp_dpm_vclk").current,
			    "pp_dpm_vclk; the current level");
}

/* An MI300A has no VRAM, which older kernels show as files that hold 0. */
static bool lacks_vram(struct device *device)
{
	if (amd_family(&device->gpu) != AMD_MI300A)
		return false;

	const struct value total = device_read_number(device, "mem_info_vram_total", 1);
	return value_number_or(&total, 0) == 0;
}

static void amdgpu_peek(struct device *device, struct reading *reading)
{
	amd_peek_identity(device, reading);
	amd_peek_peers(device, reading);
	if (!lacks_vram(device))
		sensors_read(device, reading, memory_sensors, ARRAY_SIZE(memory_sensors));
	sensors_read(device, reading, system_memory_sensors, ARRAY_SIZE(system_memory_sensors));
}

static void amdgpu_read(struct device *device, struct reading *reading)
{
	sensors_read(device, reading, sensors, ARRAY_SIZE(sensors));
	read_power(device, reading);
	read_temp_limit(device, reading);
	hwmon_read_fans(device, reading);
	hwmon_read_margin(device, reading, "crit");
	amd_read_metrics(device, reading);
	read_clock_tables(device, reading);
	amd_read_link(device, reading);
	amd_read_xgmi(device, reading);
	amd_read_health(device, reading);
	amd_read_partitions(device, reading);
	amd_read_device_info(device, reading);
}

/* From VCN 4 one ring decodes and encodes, and fdinfo calls it enc. This file wakes nothing. */
static bool shares_video_ring(const struct gpu *gpu)
{
	int64_t version;

	return sysroot_read_int(PATHF("%s/ip_discovery/die/0/UVD/0/major", gpu->path), &version) ==
		       0 &&
	       version >= 4;
}

const struct driver amdgpu_driver = {
	.name = "amdgpu",
	.vendor = &amd_vendor,
	.data_size = sizeof(struct amdgpu),
	.fdinfo_engines = ENGINE_RENDER | ENGINE_COMPUTE | ENGINE_COPY | ENGINE_DECODE |
			  ENGINE_ENCODE | ENGINE_ENHANCE,
	.client_nodes = NODE_KFD,
	.peek = amdgpu_peek,
	.read = amdgpu_read,
	.shares_video_ring = shares_video_ring,
	.kfd_uses_system_memory = amd_kfd_uses_system_memory,
	.memory_used_file = "mem_info_vram_used",
};
