/* SPDX-License-Identifier: MIT */
/* Adds what KFD and NVML list to what the descriptors showed. Their pids may not be ours. */
#pragma once

#include "live/clients/accounting-tally.h"

void vendors_merge_kfd(struct accounting *accounting);
void vendors_merge_nvml(struct accounting *accounting);
