/* SPDX-License-Identifier: MIT */
/* What the files of the generic driver share. */
#pragma once

#include "drivers/common/rate.h"
#include "drivers/driver.h"

#define ZONE_LIMIT 16
#define V3D_QUEUE_COUNT 4

struct generic {
	/* Found on the first reading. */
	bool searched;
	char devfreq[PATH_SIZE]; /* empty if it has none */
	int zones[ZONE_LIMIT]; /* the N of thermal_zoneN */
	size_t n_zones;

	struct rate npu_busy;
	struct rate v3d_busy[V3D_QUEUE_COUNT];
};

/* Clocks from devfreq, and the temperature from thermal zones. */
void soc_read(struct device *device, struct reading *reading);
/* The load, from whichever file this driver has for it. */
void load_read(struct device *device, struct reading *reading);

/* The busy nanoseconds of the queue NAME in the text of v3d's gpu_stats. */
struct value v3d_parse_busy(const char *text, const char *name);
