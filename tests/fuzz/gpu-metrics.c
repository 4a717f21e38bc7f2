/* SPDX-License-Identifier: MIT */
#include <stdlib.h>

#include "drivers/amdgpu/amdgpu.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct metrics metrics;

	if (metrics_parse(&metrics, data, size) != VALUE_OK)
		return 0;
	for (enum metric metric = 0; metric < METRIC_COUNT; metric++) {
		const struct value highest = metrics_highest(&metrics, metric, METRIC_ALL);
		const struct value mean = metrics_mean(&metrics, metric, METRIC_ALL);

		if (highest.state != mean.state || mean.number > highest.number)
			abort();
	}
	for (int partition = -1; partition < PARTITION_LIMIT; partition++)
		amd_video_load(&metrics, partition);
	return 0;
}
