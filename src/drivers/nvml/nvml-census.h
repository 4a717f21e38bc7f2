/* SPDX-License-Identifier: MIT */
/* The GPUs that NVML shows, for systems whose sysfs does not (WSL2, sandboxes). */
#pragma once

#include <stddef.h>

#include "drivers/reading.h"
#include "model/gpu.h"

/* Whether there is a sign of NVIDIA's driver outside sysfs. Loads and wakes nothing. */
bool nvml_may_know_more(void);
/* In the helper: how many GPUs NVML has counted, plus those that it was asked for and lacks. */
unsigned int nvml_gpus_heard_of(void);
/* Before a helper starts: has the library's listing bring up and list only that GPU, if NVML has
 * it. */
void nvml_list_gpus_narrow(unsigned int index);
/* In the helper: loads NVML and lists up to LIMIT GPUs. A failure is a note in READING. */
size_t nvml_list_gpus(struct gpu *gpus, size_t limit, struct reading *reading);
