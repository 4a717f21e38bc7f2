/* SPDX-License-Identifier: MIT */
#include "drivers/driver.h"

const struct driver i915_driver = { .name = "i915" };
const struct driver xe_driver = { .name = "xe" };
