/* SPDX-License-Identifier: MIT */
/* What /proc/driver/nvidia says of a GPU, with no library. */
#pragma once

#include "drivers/reading.h"
#include "model/gpu.h"

bool nvml_procfs_is_wanted(const struct reading *reading);
/* Fills name, uuid, vbios and minor. Before driver 590 this wakes a sleeping GPU. */
void nvml_procfs_read(const struct gpu *gpu, struct reading *reading);
/* The same from the TEXT of an information file, which it cuts up. */
void nvml_procfs_parse(char *text, struct reading *reading, const char *source);
