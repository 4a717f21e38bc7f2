/* SPDX-License-Identifier: MIT */
/* The few other drivers that tell their load without a look at every client. */
#include "drivers/generic.h"
#include "util/clock.h"
#include "util/parse.h"
#include "util/text.h"

#define FULL (100 * PERCENT)
#define V3D_STATS "gpu_stats"
#define NPU_BUSY "npu_busy_time_us"

static const struct {
	char name[8];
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
	struct generic *generic = device->data;
	struct value loads[GPU_UTIL_COPY - GPU_UTIL + 1] = { 0 };
	const char *text;
	const int error = device_read_text(device, V3D_STATS, &text);

	for (size_t i = 0; i < V3D_QUEUE_COUNT; i++) {
		const struct value busy = error < 0 ? value_missing(device_reason(error))
						    : v3d_parse_busy(text, v3d_queues[i].name);
		const struct value share = busy_share(&generic->v3d_busy[i], busy, 1000 * SECOND);
		struct value *load = &loads[v3d_queues[i].field - GPU_UTIL];

		*load = value_busier(*load, share);
		loads[0] = value_busier(loads[0], share);
	}
	for (size_t i = 0; i < ARRAY_SIZE(loads); i++)
		reading_put(reading, GPU_UTIL + i, loads[i], V3D_STATS);
}

static void read_npu(struct device *device, struct reading *reading)
{
	struct generic *generic = device->data;
	const struct value share =
		busy_share(&generic->npu_busy, device_read_number(device, NPU_BUSY, 1), SECOND);

	reading_put(reading, GPU_UTIL, share, NPU_BUSY);
	reading_put(reading, GPU_UTIL_COMPUTE, share, NPU_BUSY);
}

void load_read(struct device *device, struct reading *reading)
{
	const char *driver = device->gpu.driver;

	if (!reading_wants_any(reading, GPU_UTIL, GPU_UTIL_COPY))
		return;
	if (text_equal(driver, "v3d"))
		read_v3d(device, reading);
	else if (device->gpu.accel >= 0)
		read_npu(device, reading);
	else if (text_equal(driver, "gk20a") || text_equal(driver, "nvgpu"))
		reading_put(reading, GPU_UTIL, device_read_number(device, "load", PERCENT / 10),
			    "load");
}
