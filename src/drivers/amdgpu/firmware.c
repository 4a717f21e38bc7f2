/* SPDX-License-Identifier: MIT */
/* The fields that gpu_metrics gives, with what each chip's firmware gets wrong left out. */
#include "drivers/amdgpu/amdgpu.h"

/* Rows for the same field are tried in order. */
static const struct {
	enum gpu_field field;
	enum metric metric;
	bool zero_is_absent;
} plain_fields[] = {
	{ GPU_UTIL_MEM, METRIC_BUSY_MEM, false },
	{ GPU_VOLTAGE, METRIC_VOLTAGE, true },
	{ GPU_TEMP, METRIC_TEMP_EDGE, true },
	{ GPU_TEMP_HOTSPOT, METRIC_TEMP_HOTSPOT, true },
	{ GPU_TEMP_MEM, METRIC_TEMP_MEM, true },
	{ GPU_FREQ, METRIC_CLOCK_GFX, false },
	{ GPU_FREQ, METRIC_CLOCK_GFX_MEAN, false },
	{ GPU_FREQ_MEM, METRIC_CLOCK_MEM, true },
	{ GPU_FREQ_MEM, METRIC_CLOCK_MEM_MEAN, true },
	{ GPU_FREQ_VIDEO, METRIC_CLOCK_VIDEO, false },
	/* A board without a fan says 0 here, and has no hwmon file for it. */
	{ GPU_FAN_RPM, METRIC_FAN, true },
	{ GPU_PCIE_REPLAYS, METRIC_REPLAYS, false },
};

static const enum gpu_field worked_fields[] = {
	GPU_UTIL,
	GPU_UTIL_VIDEO,
	GPU_POWER,
	GPU_POWER_CORE,
	GPU_ENERGY,
	GPU_THROTTLE,
	GPU_THROTTLE_DETAIL,
	GPU_THROTTLE_POWER,
	GPU_THROTTLE_THERMAL,
	GPU_SLOWDOWN_THERMAL,
	GPU_ACTIVITY_MEM,
};

enum value_state amd_load_metrics(struct device *device, struct metrics *metrics)
{
	const uint8_t *bytes;
	const ssize_t length = device_read_bytes(device, METRICS_FILE, &bytes);

	return length < 0 ? device_reason((int)length)
			  : metrics_parse(metrics, bytes, (size_t)length);
}

static struct value unless_zero(struct value value)
{
	return value_ok(&value) && value.number == 0 ? value_missing(VALUE_UNSUPPORTED) : value;
}

struct value amd_video_load(const struct metrics *metrics, int partition)
{
	static const enum metric engines[] = { METRIC_BUSY_VCN, METRIC_BUSY_JPEG };
	struct value busiest = value_missing(VALUE_UNSUPPORTED);

	for (size_t i = 0; i < ARRAY_SIZE(engines); i++) {
		const struct metric_range range =
			partition < 0 ? METRIC_ALL : metrics_block(metrics, engines[i], partition);
		const struct value load = metrics_highest(metrics, engines[i], range);

		if (load.state == VALUE_INVALID)
			return load;
		if (value_ok(&load) && (!value_ok(&busiest) || load.number > busiest.number))
			busiest = load;
	}
	return busiest;
}

static struct value load(const struct metrics *metrics, enum amd_family family)
{
	struct value busy = metrics_get(metrics, METRIC_BUSY_GFX, 0);

	/* Van Gogh alone counts whole percents in format 2. */
	if (value_ok(&busy) && family == AMD_VAN_GOGH && metrics->format == 2)
		busy.number *= 100;
	return busy;
}

static struct value power(const struct metrics *metrics)
{
	/* The second die of an MI200 says 0. */
	struct value draw = unless_zero(metrics_get(metrics, METRIC_POWER, 0));

	/* The firmware of some Renoirs and desktop Ryzens counts in W. */
	if (value_ok(&draw) && metrics->format == 2 && draw.number < LEAST_APU_POWER)
		draw.number *= 1000;
	return draw;
}

/*
 * In revision 2.1 the figure is that of the rail which also feeds the CPU's cores, so it is the
 * graphics' only while those draw next to nothing. A desktop Ryzen's graphics are not on that rail.
 */
static void put_core_power(struct reading *reading, const struct metrics *metrics,
			   enum amd_family family)
{
	const struct value rail = metrics_get(metrics, METRIC_POWER_GFX, 0);
	const struct value cores = metrics_total(metrics, METRIC_POWER_CPU_CORE, METRIC_ALL);

	if (family == AMD_RAPHAEL || (family != AMD_VAN_GOGH && value_ok(&rail) &&
				      value_ok(&cores) && cores.number > rail.number / 10))
		reading_fail(reading, GPU_POWER_CORE, VALUE_UNSUPPORTED,
			     METRICS_FILE "; its figure includes the CPU's cores");
	else
		reading_put(reading, GPU_POWER_CORE, rail, METRICS_FILE);
}

static struct value energy(const struct metrics *metrics)
{
	const struct value count = unless_zero(metrics_get(metrics, METRIC_ENERGY, 0));
	int64_t whole;

	if (!value_ok(&count))
		return count;
	if (count.number < 0 || count.number >> 16 >= INT64_MAX / JOULE)
		return value_missing(VALUE_INVALID);
	whole = (count.number >> 16) * JOULE;
	return value_number(whole + ((count.number & 0xffff) * JOULE >> 16));
}

static void fill(struct device *device, struct reading *reading, const struct metrics *metrics)
{
	const enum amd_family family = amd_family(&device->gpu);

	for (size_t i = 0; i < ARRAY_SIZE(plain_fields); i++) {
		const struct value value = metrics_get(metrics, plain_fields[i].metric, 0);

		reading_put(reading, plain_fields[i].field,
			    plain_fields[i].zero_is_absent ? unless_zero(value) : value,
			    METRICS_FILE);
	}
	reading_put(reading, GPU_UTIL, load(metrics, family), METRICS_FILE);
	amd_put_power(device, reading, power(metrics), METRICS_FILE);
	if (reading_wants(reading, GPU_POWER_CORE))
		put_core_power(reading, metrics, family);
	/* The MI200's video load is a constant 0, and Van Gogh's has no known scale. */
	if (reading_wants(reading, GPU_UTIL_VIDEO) && family != AMD_MI200 && family != AMD_VAN_GOGH)
		reading_put(reading, GPU_UTIL_VIDEO, amd_video_load(metrics, -1), METRICS_FILE);
	/* Other chips' energy counters are 32 bits of an undocumented unit, or stand still. */
	if (family == AMD_MI200 || (metrics->format == 1 && metrics->content >= 4))
		reading_put(reading, GPU_ENERGY, energy(metrics), METRICS_FILE);
	/* From the MI300 on, this figure is the firmware's DramBandwidthUtilization. */
	if (metrics->format == 1 && metrics->content >= 4)
		reading_put(reading, GPU_ACTIVITY_MEM, metrics_get(metrics, METRIC_BUSY_MEM, 0),
			    METRICS_FILE);
	if (reading_wants_any(reading, GPU_THROTTLE, GPU_THROTTLE_THERMAL) ||
	    reading_wants(reading, GPU_SLOWDOWN_THERMAL))
		amd_read_throttle(device, reading, metrics);
}

static bool is_needed(struct device *device, const struct reading *reading)
{
	for (size_t i = 0; i < ARRAY_SIZE(plain_fields); i++)
		if (reading_wants(reading, plain_fields[i].field))
			return true;
	for (size_t i = 0; i < ARRAY_SIZE(worked_fields); i++)
		if (reading_wants(reading, worked_fields[i]))
			return true;
	return amd_wants_power(device, reading);
}

void amd_read_metrics(struct device *device, struct reading *reading)
{
	struct amdgpu *amdgpu = device->data;
	struct metrics metrics;
	enum value_state state;

	if (!is_needed(device, reading))
		return;
	state = amd_load_metrics(device, &metrics);
	if (state == VALUE_OK) {
		fill(device, reading, &metrics);
		return;
	}
	amdgpu->residencies.started = false;
	for (size_t i = 0; i < ARRAY_SIZE(plain_fields); i++)
		reading_fail(reading, plain_fields[i].field, state, METRICS_FILE);
	for (size_t i = 0; i < ARRAY_SIZE(worked_fields); i++)
		reading_fail(reading, worked_fields[i], state, METRICS_FILE);
}
