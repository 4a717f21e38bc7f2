/* SPDX-License-Identifier: MIT */
#include "drivers/driver.h"

const struct driver amdgpu_driver = { .name = "amdgpu" };
