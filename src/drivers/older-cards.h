/* SPDX-License-Identifier: MIT */
/* What radeon and nouveau tell only by ioctl: their memory, and radeon's clocks. */
#pragma once

#include "drivers/driver.h"

/* Does nothing under any other driver. Opening the render node wakes the GPU. */
void older_card_read(struct device *device, struct reading *reading);
