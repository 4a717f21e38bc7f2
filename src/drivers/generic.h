/* SPDX-License-Identifier: MIT */
#pragma once

#include "drivers/driver.h"

/* As driver_fdinfo_engines(), for a kernel DRIVER that has no struct driver. */
bool generic_fdinfo_engines(const char *driver, unsigned int *engines);
/*
 * Whether GPU suspends within moments of each job, so that a sample mostly finds even a working one
 * asleep. Its read() and its clients' fdinfo wake nothing, and are used all the same.
 */
bool generic_naps(const struct gpu *gpu);
