/* SPDX-License-Identifier: MIT */
/*
 * GPUs and NPUs that share a chip with the CPU, for the generic driver. Their sensors belong to
 * other devices, devfreq and the thermal zones, so nothing here wakes one.
 */
#pragma once

#include "drivers/common/device-tree.h"
#include "drivers/common/rate.h"
#include "drivers/common/thermal.h"

#define V3D_QUEUE_COUNT 4

/* A device's DATA. */
struct soc {
	int64_t seek_devfreq_at;
	char devfreq[PATH_SIZE]; /* empty if the device has none */
	bool sought_clocks;
	struct clock_range clocks;
	struct zones zones;

	struct rate npu_busy;
	struct rate v3d_busy[V3D_QUEUE_COUNT];
};

/* The name and arch, where there are better ones than the device tree's first string. */
void soc_peek(struct device *device, struct reading *reading);
void soc_read(struct device *device, struct reading *reading);
/* Fills temp from the chip's thermal zones. */
void soc_read_temperature(struct zones *zones, struct device *device, struct reading *reading);

/* The path of FILE in the device's devfreq directory, or "" if there is no such directory. */
const char *soc_devfreq_path(struct device *device, const char *file, char path[PATH_SIZE]);
/* The load, for the drivers that tell it without a look at every client. */
void soc_read_load(struct device *device, struct reading *reading);

/* The busy time of the queue NAME, from the TEXT of v3d's gpu_stats. */
struct value v3d_parse_busy(const char *text, const char *name);
/* The mean load of the cores, from the TEXT of RKNPU's load. */
struct value rknpu_parse_load(const char *text);
