/* SPDX-License-Identifier: MIT */
/* What the generic driver offers besides its struct driver. */
#pragma once

#include "drivers/driver.h"

/* driver_fdinfo_engines() for a kernel driver that has no file of its own here. */
bool generic_fdinfo_engines(const char *driver, unsigned int *engines);

/* The busy nanoseconds of the queue NAME in the text of v3d's gpu_stats. */
struct value v3d_parse_busy(const char *text, const char *name);
