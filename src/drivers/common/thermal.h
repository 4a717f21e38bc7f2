/* SPDX-License-Identifier: MIT */
/* Thermal zones. Nothing links a zone to its device but a word in its type. */
#pragma once

#include "drivers/common/sysfs.h"
#include "drivers/reading.h"

#define ZONE_LIMIT 16

/* Zeroed before the first reading. */
struct zones {
	bool sought;
	int numbers[ZONE_LIMIT]; /* the N of thermal_zoneN */
	size_t count;
};

/* The hottest of the zones that have WORD in their type. PATH is set to its file, or to "". */
struct value zones_read(struct zones *zones, struct device *device, const char *word,
			char path[PATH_SIZE]);
