/* SPDX-License-Identifier: MIT */
#include "drivers/nvml/activity.h"

#include "drivers/nvml/query.h"
#include "util/clock.h"

/* NVML wants its two samples further apart than this. */
#define SHORTEST_SPAN (100 * MILLISECOND)
#define SOURCE "nvmlGpmMetricsGet (the mean since the reading before)"

static const struct {
	enum gpu_field field;
	unsigned int id;
	double scale;
} metrics[GPM_FIELD_COUNT] = {
	{ GPU_ACTIVITY_SM, NV_GPM_METRIC_SM_UTIL, PERCENT },
	{ GPU_ACTIVITY_OCCUPANCY, NV_GPM_METRIC_SM_OCCUPANCY, PERCENT },
	{ GPU_ACTIVITY_TENSOR, NV_GPM_METRIC_ANY_TENSOR_UTIL, PERCENT },
	{ GPU_ACTIVITY_FP16, NV_GPM_METRIC_FP16_UTIL, PERCENT },
	{ GPU_ACTIVITY_FP32, NV_GPM_METRIC_FP32_UTIL, PERCENT },
	{ GPU_ACTIVITY_FP64, NV_GPM_METRIC_FP64_UTIL, PERCENT },
	{ GPU_ACTIVITY_MEM, NV_GPM_METRIC_DRAM_BW_UTIL, PERCENT },
	{ GPU_PCIE_TX, NV_GPM_METRIC_PCIE_TX_PER_SEC, MEBIBYTE },
	{ GPU_PCIE_RX, NV_GPM_METRIC_PCIE_RX_PER_SEC, MEBIBYTE },
};

static void close_meter(struct gpm_meter *meter)
{
	for (size_t i = 0; i < ARRAY_SIZE(meter->samples); i++)
		if (meter->samples[i])
			(void)NVML(nvmlGpmSampleFree, meter->samples[i]);
	*meter = (struct gpm_meter){ 0 };
}

static enum nvml_code open_meter(struct query *query, struct gpm_meter *meter)
{
	struct nvml_gpm_support support = { .version = NV_GPM_SUPPORT_VERSION };
	enum nvml_code code = NVML(nvmlGpmQueryDeviceSupport, query->handle, &support);

	if (code == NV_SUCCESS && !support.is_supported)
		return NV_ERROR_NOT_SUPPORTED;
	for (size_t i = 0; i < ARRAY_SIZE(meter->samples) && code == NV_SUCCESS; i++)
		code = NVML(nvmlGpmSampleAlloc, &meter->samples[i]);
	return code;
}

static struct value convert(struct query *query, const struct nvml_gpm_metric *metric, double scale)
{
	const double scaled = metric->value * scale;

	if (metric->code != NV_SUCCESS)
		return query_failure(query, metric->code);
	/* The comparison also refuses NaN. */
	return scaled >= 0 && scaled < 0x1p62 ? value_number((int64_t)(scaled + 0.5))
					      : value_missing(VALUE_INVALID);
}

static enum nvml_code compare_samples(struct query *query, struct gpm_meter *meter)
{
	/* The array has grown twice without a new version, so a newer library gets room beyond it.
	 */
	struct {
		struct nvml_gpm_request request;
		struct nvml_gpm_metric spare[2 * NV_GPM_METRIC_MAX];
	} room = { .request = { .version = NV_GPM_METRICS_GET_VERSION,
				.count = GPM_FIELD_COUNT,
				.earlier = meter->samples[0],
				.later = meter->samples[1] } };
	struct nvml_gpm_request *request = &room.request;

	for (size_t i = 0; i < GPM_FIELD_COUNT; i++)
		request->metrics[i].id = metrics[i].id;

	const enum nvml_code code = NVML(nvmlGpmMetricsGet, request);

	for (size_t i = 0; i < GPM_FIELD_COUNT && code == NV_SUCCESS; i++)
		meter->values[i] = convert(query, &request->metrics[i], metrics[i].scale);
	return code;
}

static void set_all(struct gpm_meter *meter, struct value value)
{
	for (size_t i = 0; i < GPM_FIELD_COUNT; i++)
		meter->values[i] = value;
}

/* Brings the meter's values up to date, or keeps them if it is too soon for that. */
static void measure(struct query *query, struct gpm_meter *meter, unsigned int gpu_instance)
{
	const bool started = meter->samples[0];

	if (started && clock_monotonic() - meter->time < SHORTEST_SPAN)
		return;

	enum nvml_code code = started ? NV_SUCCESS : open_meter(query, meter);
	struct nvml_gpm_sample *sample = meter->samples[1];

	if (code == NV_SUCCESS)
		code = gpu_instance == NV_NO_INSTANCE
			       ? NVML(nvmlGpmSampleGet, query->handle, sample)
			       : NVML(nvmlGpmMigSampleGet, query->handle, gpu_instance, sample);
	meter->time = clock_monotonic();
	meter->gpu_instance = gpu_instance;
	set_all(meter, value_missing(VALUE_PENDING));
	if (code == NV_SUCCESS && started)
		code = compare_samples(query, meter);
	meter->samples[1] = meter->samples[0];
	meter->samples[0] = sample;
	if (code != NV_SUCCESS) {
		close_meter(meter);
		set_all(meter, query_failure(query, code));
	}
}

void nvml_read_activity(struct query *query)
{
	struct gpm_meter *meter = &query->kept->activity.whole;
	bool wanted = false;

	for (size_t i = 0; i < GPM_FIELD_COUNT; i++)
		wanted |= query_wants(query, metrics[i].field);
	if (!wanted)
		return;
	measure(query, meter, NV_NO_INSTANCE);
	for (size_t i = 0; i < GPM_FIELD_COUNT; i++)
		reading_put(query->reading, metrics[i].field, meter->values[i], SOURCE);
}

void nvml_read_instance_activity(struct query *query, unsigned int gpu_instance, int place)
{
	struct gpm_meter *const meters = query->kept->activity.instances;
	struct gpm_meter *found = NULL;

	for (struct gpm_meter *meter = meters; meter < meters + PARTITION_LIMIT; meter++)
		if (meter->samples[0] ? meter->gpu_instance == gpu_instance : !found)
			found = meter;
	if (!found)
		return;
	measure(query, found, gpu_instance);
	found->is_in_use = true;
	for (size_t i = 0; i < GPM_FIELD_COUNT; i++)
		reading_put_partition(query->reading, place, metrics[i].field, found->values[i]);
}

void nvml_activity_prune(struct gpm_meters *meters)
{
	for (size_t i = 0; i < PARTITION_LIMIT; i++) {
		if (!meters->instances[i].is_in_use)
			close_meter(&meters->instances[i]);
		meters->instances[i].is_in_use = false;
	}
}

void nvml_activity_close(struct gpm_meters *meters)
{
	close_meter(&meters->whole);
	for (size_t i = 0; i < PARTITION_LIMIT; i++)
		close_meter(&meters->instances[i]);
}
