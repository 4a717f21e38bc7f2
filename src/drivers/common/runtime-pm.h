/* SPDX-License-Identifier: MIT */
/* Runtime power management. Nothing here wakes a GPU or keeps it awake. */
#pragma once

#include "drivers/common/sysfs.h"

bool power_is_suspended(struct device *device);
bool power_may_suspend(struct device *device);
/* Whether an awake GPU would suspend if it were idle and left alone. */
bool power_could_suspend(struct device *device);
/* Whether the device has been awake since the call that set ACTIVE_MS, which is 0 at first. */
bool power_was_active(struct device *device, int64_t *active_ms);
