/* SPDX-License-Identifier: MIT */
#include "drivers/driver.h"

const struct driver generic_driver = { .name = "generic" };

void identity_peek(UNUSED struct device *device, UNUSED struct reading *reading)
{
}

void pcie_read(UNUSED struct device *device, UNUSED struct reading *reading)
{
}
