/* SPDX-License-Identifier: MIT */
/* Gathers a vendor's throttle reasons into the two fields that show them. */
#pragma once

#include "drivers/reading.h"

enum throttle_cause {
	THROTTLE_POWER,
	THROTTLE_THERMAL,
	THROTTLE_CURRENT,
	THROTTLE_OTHER,
};

/* Zeroed, it says "none". */
struct throttle {
	unsigned int causes;
	char detail[512];
};

void throttle_add(struct throttle *throttle, enum throttle_cause cause, const char *vendor_name);
/* "power+thermal", or "none". May use TEXT. */
#define THROTTLE_CAUSES_SIZE 32
const char *throttle_causes(const struct throttle *throttle, char text[THROTTLE_CAUSES_SIZE]);
void throttle_report(const struct throttle *throttle, struct reading *reading, const char *source);

/* NVIDIA's mask of reasons for a clock, which NVML returns and nvidia-smi's logs hold. */

/* The bit that nvidia-smi calls NAME, with _ or a dot between words; 0 if there is none. */
uint64_t nvml_reason_bit(const char *name);
void nvml_reasons_add(struct throttle *throttle, uint64_t reasons);
