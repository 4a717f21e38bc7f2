/* SPDX-License-Identifier: MIT */
/* What the device tree says of a device on a chip. Nothing here touches the device. */
#pragma once

#include <stddef.h>

#include "model/gpu.h"

struct clock_range {
	int64_t lowest, highest; /* both 0 if unknown */
};

/* The device's compatible string with that NUMBER, where 0 is the most exact. */
bool device_tree_compatible(const struct gpu *gpu, int number, char *text, size_t size);
/* The range of the device's operating points. */
struct clock_range device_tree_clocks(const struct gpu *gpu);
