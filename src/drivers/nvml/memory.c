/* SPDX-License-Identifier: MIT */
#include "drivers/nvml/memory.h"

static struct memory_figures convert(struct query *query, enum nvml_code code,
				     const struct nvml_memory *memory, const char *source)
{
	/* GPUs that share the CPU's memory succeed with zeros on some drivers. */
	if (code == NV_SUCCESS && memory->total == 0)
		code = NV_ERROR_NOT_SUPPORTED;

	struct memory_figures figures = {
		.source = source,
		.total = query_value(query, code, memory->total, 1),
		.used = query_value(query, code, memory->used, 1),
		.free = query_value(query, code, memory->free, 1),
	};

	if (code == NV_SUCCESS && (memory->used > memory->total || memory->free > memory->total))
		figures.used = figures.free = value_missing(VALUE_INVALID);
	return figures;
}

struct memory_figures nvml_get_memory(struct query *query, struct nvml_device *handle)
{
	struct nvml_memory_v2 split = { .version = NV_VERSION(split, 2) };
	struct nvml_memory memory = { 0 };
	struct memory_figures figures;
	enum nvml_code code = NVML(nvmlDeviceGetMemoryInfo_v2, handle, &split);

	if (nvml_code_reason(code) == VALUE_UNSUPPORTED || code == NV_ERROR_INVALID_ARGUMENT) {
		code = NVML(nvmlDeviceGetMemoryInfo, handle, &memory);
		return convert(query, code, &memory,
			       "nvmlDeviceGetMemoryInfo (counts the driver's reserve as used)");
	}
	memory = (struct nvml_memory){ .total = split.total,
				       .free = split.free,
				       .used = split.used };
	figures = convert(
		query, code, &memory,
		"nvmlDeviceGetMemoryInfo_v2 (the driver's reserve is neither used nor free)");
	figures.reserved = value_ok(&figures.total) ? query_value(query, code, split.reserved, 1)
						    : figures.total;
	return figures;
}

struct memory_figures nvml_get_bar1(struct query *query, struct nvml_device *handle)
{
	struct nvml_bar1_memory bar1 = { 0 };
	const enum nvml_code code = NVML(nvmlDeviceGetBAR1MemoryInfo, handle, &bar1);
	const struct nvml_memory memory = { .total = bar1.total,
					    .free = bar1.free,
					    .used = bar1.used };

	return convert(query, code, &memory, "nvmlDeviceGetBAR1MemoryInfo");
}

void nvml_read_memory(struct query *query)
{
	struct reading *reading = query->reading;
	struct memory_figures figures;

	/* Where it has none of its own, some drivers give the figures of system memory. */
	if (nvml_is_integrated(query->gpu))
		return;

	if (QUERY_WANTS_ANY(query, GPU_MEM_TOTAL, GPU_MEM_USED, GPU_MEM_FREE, GPU_MEM_RESERVED)) {
		figures = nvml_get_memory(query, query->handle);
		reading_put(reading, GPU_MEM_TOTAL, figures.total, figures.source);
		reading_put(reading, GPU_MEM_USED, figures.used, figures.source);
		reading_put(reading, GPU_MEM_FREE, figures.free, figures.source);
		reading_put(reading, GPU_MEM_RESERVED, figures.reserved, figures.source);
	}
	if (QUERY_WANTS_ANY(query, GPU_BAR1_TOTAL, GPU_BAR1_USED)) {
		figures = nvml_get_bar1(query, query->handle);
		reading_put(reading, GPU_BAR1_TOTAL, figures.total, figures.source);
		reading_put(reading, GPU_BAR1_USED, figures.used, figures.source);
	}
}
