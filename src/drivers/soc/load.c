/* SPDX-License-Identifier: MIT */
#include "drivers/common/runtime-pm.h"
#include "drivers/soc/soc.h"
#include "linux/discover.h"
#include "util/clock.h"
#include "util/parse.h"
#include "util/text.h"

#define FULL (100 * PERCENT)
#define V3D_STATS "gpu_stats"
#define NPU_BUSY "npu_busy_time_us"

static const struct {
	const char *name;
	enum gpu_field field;
} v3d_queues[V3D_QUEUE_COUNT] = {
	{ "bin", GPU_UTIL_RENDER },
	{ "render", GPU_UTIL_RENDER },
	{ "csd", GPU_UTIL_COMPUTE },
	{ "tfu", GPU_UTIL_COPY },
};

/* A job is booked when it ends, and the two clocks are read apart, so a share can pass 100 %. */
static struct value busy_share(struct rate *rate, struct value busy, int64_t units_a_second)
{
	struct value share = rate_update(rate, busy, 0, (double)FULL / (double)units_a_second);

	if (value_ok(&share))
		share.number = MIN(share.number, FULL);
	return share;
}

/* A row is the queue, a timestamp, its jobs and its busy time, between tabs. */
struct value v3d_parse_busy(const char *text, const char *name)
{
	const char *row = strstr(text, PATHF("\n%s\t", name));
	int64_t number = 0;

	if (!row)
		return value_missing(text_after(text, "queue") ? VALUE_UNSUPPORTED : VALUE_INVALID);
	row += 1 + strlen(name);
	for (int column = 0; column < 3; column++)
		if (*row != '\t' || parse_decimal(row + 1, 1, &number, &row) < 0 || number < 0)
			return value_missing(VALUE_INVALID);
	return *row && *row != '\n' ? value_missing(VALUE_INVALID) : value_number(number);
}

static void read_v3d(struct device *device, struct reading *reading)
{
	struct soc *soc = device->data;
	struct value loads[GPU_UTIL_COPY - GPU_UTIL + 1] = { 0 };
	const char *text;
	const int error = device_read_text(device, V3D_STATS, &text);

	for (size_t i = 0; i < V3D_QUEUE_COUNT; i++) {
		const struct value busy = error < 0 ? value_missing(device_reason(error))
						    : v3d_parse_busy(text, v3d_queues[i].name);
		const struct value share = busy_share(&soc->v3d_busy[i], busy, 1000 * SECOND);
		struct value *load = &loads[v3d_queues[i].field - GPU_UTIL];

		*load = value_busier(*load, share);
		loads[0] = value_busier(loads[0], share);
	}
	for (size_t i = 0; i < ARRAY_SIZE(loads); i++)
		reading_put(reading, GPU_UTIL + i, loads[i], V3D_STATS);
}

static void put_npu_load(struct reading *reading, struct value load, const char *source)
{
	reading_put(reading, GPU_UTIL, load, source);
	reading_put(reading, GPU_UTIL_COMPUTE, load, source);
}

/* "NPU load:  Core0: 52%, Core1:  0%," or, with one core, "NPU load: 52%". */
struct value rknpu_parse_load(const char *text)
{
	int64_t sum = 0, n_cores = 0, load;

	for (text = text_after(text, "NPU load"); text && (text = strchr(text, ':'));) {
		text += 1 + strspn(text + 1, " ");
		if (text_after(text, "Core"))
			continue;
		if (parse_decimal(text, PERCENT, &load, &text) < 0 || *text != '%' || load < 0 ||
		    load > FULL)
			return value_missing(VALUE_INVALID);
		sum += load;
		n_cores++;
	}
	return n_cores ? value_number(sum / n_cores) : value_missing(VALUE_INVALID);
}

static void read_rknpu(struct device *device, struct reading *reading, const char *path)
{
	const char *text;

	if (!reading_wants(reading, GPU_UTIL) && !reading_wants(reading, GPU_UTIL_COMPUTE))
		return;

	const int error = device_read_text(device, path, &text);

	put_npu_load(reading,
		     error < 0 ? value_missing(device_reason(error)) : rknpu_parse_load(text),
		     path);
}

/* A percentage at the start of a file, where ENDING follows it. */
static struct value read_percent(struct device *device, const char *path, const char *ending)
{
	const char *text;
	const int error = device_read_text(device, path, &text);
	int64_t load;

	if (error < 0)
		return value_missing(device_reason(error));
	if (parse_decimal(text, PERCENT, &load, &text) < 0 || !text_after(text, ending))
		return value_missing(VALUE_INVALID);
	return value_number(load);
}

/*
 * Rockchip's kernels add a file that reads "37@600000000Hz". It says 100 where the driver has
 * counted no time: always for an NPU, and for a GPU that is switched off.
 */
static void read_devfreq_load(struct device *device, struct reading *reading)
{
	char path[PATH_SIZE];

	if (!reading_wants(reading, GPU_UTIL) || !*soc_devfreq_path(device, "load", path))
		return;

	struct value load = read_percent(device, path, "@");

	if (value_ok(&load) && load.number == FULL && power_is_suspended(device))
		load = value_missing(VALUE_ASLEEP);
	reading_put(reading, GPU_UTIL, load, path);
}

void soc_read_load(struct device *device, struct reading *reading)
{
	static const char kgsl_load[] = "kgsl/kgsl-3d0/gpu_busy_percentage";
	struct soc *soc = device->data;
	const char *driver = device->gpu.driver;

	if (!reading_wants_any(reading, GPU_UTIL, GPU_UTIL_COPY))
		return;
	if (text_equal(driver, "v3d")) {
		read_v3d(device, reading);
	} else if (text_equal(driver, "gk20a") || text_equal(driver, "nvgpu")) {
		reading_put(reading, GPU_UTIL, device_read_number(device, "load", PERCENT / 10),
			    "load");
	} else if (text_equal(driver, "kgsl-3d")) {
		reading_put(reading, GPU_UTIL, read_percent(device, kgsl_load, " %"), kgsl_load);
	} else if (text_equal(driver, "RKNPU")) {
		read_rknpu(device, reading, "/proc/rknpu/load");
		read_rknpu(device, reading, "/sys/kernel/debug/rknpu/load");
	} else if (gpu_is_npu(&device->gpu)) {
		put_npu_load(
			reading,
			busy_share(&soc->npu_busy, device_read_number(device, NPU_BUSY, 1), SECOND),
			NPU_BUSY);
	} else {
		read_devfreq_load(device, reading);
	}
}
