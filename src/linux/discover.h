/* SPDX-License-Identifier: MIT */
/* Finds GPUs in sysfs, reading nothing that could wake one or block. */
#pragma once

#include <stddef.h>

#include "model/gpu.h"

#define NO_APPLE_GPU \
	"no GPU found: gpuq reads only Apple Silicon under macOS, and this is an Intel Mac"

/* Every device that draws or computes, in index order. The caller frees the array. */
struct gpu *discover_gpus(size_t *n_gpus);

/* Whether a node, the driver or the device tree shows that GPU is an accelerator and draws nothing.
 */
bool gpu_is_npu(const struct gpu *gpu);

/* The order of indexes, for qsort(). */
int gpu_compare(const void *a, const void *b);
/* Whether A and B are the same device, whatever its driver and nodes. */
bool gpu_is_same(const struct gpu *a, const struct gpu *b);
/* The one of GPUS that is the same as GPU, or NULL. */
struct gpu *gpu_find(struct gpu *gpus, size_t n_gpus, const struct gpu *gpu);

/* Whether STATUS, the text of power/runtime_status, says that a device sleeps or is about to. */
bool runtime_pm_status_is_asleep(const char *status);
