/* SPDX-License-Identifier: MIT */
/* What /proc/driver/nvidia says of a GPU, with no library. */
#pragma once

#include <stddef.h>

#include "drivers/reading.h"
#include "model/gpu.h"

bool nvml_procfs_is_wanted(const struct reading *reading);
/* Fills name, uuid, vbios and minor. Before driver 590 this wakes a sleeping GPU. */
void nvml_procfs_read(const struct gpu *gpu, struct reading *reading);
/* The same from the TEXT of an information file, which it cuts up. */
void nvml_procfs_parse(char *text, struct reading *reading, const char *source);

/* The GPUs that NVML shows, for systems whose sysfs does not (WSL2, sandboxes). */

/* Whether there is a sign of NVIDIA's driver outside sysfs. Loads and wakes nothing. */
bool nvml_may_know_more(void);
/* In the helper: how many GPUs NVML has counted, plus those that it was asked for and lacks. */
unsigned int nvml_gpus_heard_of(void);
/* Before a helper starts: has the library's listing bring up and list only that GPU, if NVML has
 * it. */
void nvml_list_gpus_narrow(unsigned int index);
/* In the helper: loads NVML and lists up to LIMIT GPUs. A failure is a note in READING. */
size_t nvml_list_gpus(struct gpu *gpus, size_t limit, struct reading *reading);
