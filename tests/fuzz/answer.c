/* SPDX-License-Identifier: MIT */
/* A snapshot's answer, played back into a call of each shape and into Intel's memory queries. */
#include "linux/answer.h"

#include <string.h>

#include "drivers/intel/memory.h"
#include "drivers/nvml/playback-call.h"
#include "util/alloc.h"

#define ROOM 2

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void fill_calls(const struct answer *answer)
{
	char text[NV_TEXT_SIZE];
	unsigned int counts[] = { ROOM, ROOM }, pstates[NV_MAX_GPU_PERF_PSTATES];
	struct nvml_device *handle;
	struct nvml_utilization rates;
	struct nvml_process processes[ROOM];
	struct nvml_process_sample samples[ROOM];
	struct nvml_call calls[] = {
		{ .name = "nvmlSystemGetDriverVersion",
		  .arguments = { { PARAMETER_TEXT, text }, { .number = sizeof(text) } } },
		{ .name = "nvmlDeviceGetHandleByIndex_v2",
		  .arguments = { { 0 }, { PARAMETER_NEW_DEVICE, &handle } } },
		{ .name = "nvmlDeviceGetUtilizationRates",
		  .arguments = { { 0 }, { PARAMETER_OUTPUT, &rates, .size = sizeof(rates) } } },
		{ .name = "nvmlDeviceGetSupportedPerformanceStates",
		  .arguments = { { 0 }, { .pointer = pstates }, { .number = sizeof(pstates) } } },
		{ .name = "nvmlDeviceGetComputeRunningProcesses_v2",
		  .arguments = { { 0 },
				 { .pointer = &counts[0], .size = sizeof(*counts) },
				 { .pointer = processes, .size = sizeof(*processes) } } },
		{ .name = "nvmlDeviceGetProcessUtilization",
		  .arguments = { { 0 },
				 { .pointer = samples, .size = sizeof(*samples) },
				 { .pointer = &counts[1], .size = sizeof(*counts) } } },
	};

	for (size_t i = 0; i < ARRAY_SIZE(calls); i++) {
		nvml_call_begin(&calls[i]);
		if (nvml_call_fill(&calls[i], answer) == NV_SUCCESS && calls[i].count &&
		    *calls[i].count > ROOM)
			abort();
	}
}

static void decode_regions(const struct buffer *part)
{
	/* As in the driver, there is always room for the header. */
	AUTO(freep) void *reply = xcalloc(1, MAX(part->length, 16));

	memcpy(reply, buffer_text(part), part->length);
	i915_memory_query.decode(reply, part->length, &(struct memory_regions){ 0 });
	xe_memory_query.decode(reply, part->length, &(struct memory_regions){ 0 });
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	AUTO(answer_free) struct answer answer = { 0 };

	if (answer_parse((const char *)data, size, &answer) == 0) {
		fill_calls(&answer);
		decode_regions(&answer.parts[0]);
	}
	return 0;
}
