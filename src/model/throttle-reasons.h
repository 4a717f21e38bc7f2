/* SPDX-License-Identifier: MIT */
/* NVIDIA's mask of reasons for a clock, which NVML returns and nvidia-smi's logs hold. */
#pragma once

#include "model/throttle.h"

/* The bit that nvidia-smi calls NAME, with _ or a dot between words; 0 if there is none. */
uint64_t nvml_reason_bit(const char *name);
void nvml_reasons_add(struct throttle *throttle, uint64_t reasons);
