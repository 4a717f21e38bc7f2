/* SPDX-License-Identifier: MIT */
/* Where there are no headers of Linux's drivers, a snapshot of Linux gives only what files hold. */
#include "drivers/amdgpu/amdgpu.h"
#include "drivers/older-cards.h"

static const struct vendor intel = { .id = VENDOR_INTEL };

const struct driver i915_driver = { .name = "i915", .vendor = &intel, .data_size = 1 };
const struct driver xe_driver = { .name = "xe", .vendor = &intel, .data_size = 1 };

void amd_read_device_info(UNUSED struct device *device, UNUSED struct reading *reading)
{
}

void older_card_read(UNUSED struct device *device, UNUSED struct reading *reading)
{
}
