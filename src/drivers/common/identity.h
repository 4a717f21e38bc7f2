/* SPDX-License-Identifier: MIT */
#pragma once

#include "drivers/common/sysfs.h"

#define KERNEL_RELEASE "/proc/sys/kernel/osrelease"

enum device_type {
	DEVICE_UNTYPED = 1, /* 0 is kept for "not yet worked out" */
	DEVICE_DISCRETE,
	DEVICE_INTEGRATED,
	DEVICE_VIRTUAL,
	DEVICE_NPU,
};

/* The same whether the GPU sleeps or not. Wakes nothing. */
enum device_type identity_type(struct device *device);
