/* SPDX-License-Identifier: MIT */
/* Gathers a vendor's throttle reasons into the two fields that show them. */
#pragma once

#include <stdint.h>

enum throttle_cause {
	THROTTLE_POWER,
	THROTTLE_THERMAL,
	THROTTLE_CURRENT,
	THROTTLE_OTHER,
};

/* A zeroed struct says "none". */
struct throttle {
	unsigned int causes;
	char detail[512];
};

void throttle_add(struct throttle *throttle, enum throttle_cause cause, const char *vendor_name);
/* "power+thermal", or "none". May use TEXT. */
#define THROTTLE_CAUSES_SIZE 32
const char *throttle_causes(const struct throttle *throttle, char text[THROTTLE_CAUSES_SIZE]);

/* NVIDIA's mask of reasons for a clock, which NVML returns and nvidia-smi's logs hold. */
enum {
	NV_REASON_IDLE = 0x1,
	NV_REASON_APPLICATION_CLOCKS = 0x2,
	NV_REASON_SW_POWER_CAP = 0x4,
	NV_REASON_HW_SLOWDOWN = 0x8,
	NV_REASON_SYNC_BOOST = 0x10,
	NV_REASON_SW_THERMAL = 0x20,
	NV_REASON_HW_THERMAL = 0x40,
	NV_REASON_HW_POWER_BRAKE = 0x80,
	NV_REASON_DISPLAY_CLOCK = 0x100,
	NV_REASONS_KNOWN = 0x1ff,
};

/* The bit that nvidia-smi calls NAME, with _ or a dot between words; 0 if there is none. */
uint64_t nvml_reason_bit(const char *name);
void nvml_reasons_add(struct throttle *throttle, uint64_t reasons);
