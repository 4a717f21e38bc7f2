/* SPDX-License-Identifier: MIT */
/* What i915 and xe share: all but the names of their files and the shape of their ioctls. */
#pragma once

#include "drivers/common/thermal.h"
#include "drivers/driver.h"
#include "drivers/intel/engines.h"
#include "drivers/intel/memory.h"
#include "drivers/intel/power.h"
#include "linux/proc/fdinfo.h"

#define INTEL_FDINFO_ENGINES \
	(ENGINE_RENDER | ENGINE_COMPUTE | ENGINE_COPY | ENGINE_CODEC | ENGINE_ENHANCE)

enum intel_type {
	INTEL_UNKNOWN,
	INTEL_INTEGRATED,
	INTEL_DISCRETE,
	INTEL_VIRTUAL,
};

/* The CPU package's temperature sensor. */
struct package {
	bool sought;
	char sensor[PATH_SIZE]; /* coretemp's directory; empty if there is none */
	struct zones zones;
};

struct tile {
	bool sought;
	char counter[48]; /* of its energy; empty if there is none */
	struct energy_rate energy_rate;
};

/* A device's DATA. */
struct intel {
	enum intel_type type;
	int64_t fans_read_at; /* 0 until they have been */
	int64_t suspended_ms; /* in all, as of the last reading */
	int64_t worked_at; /* when the GPU was last seen at work; 0 for never */
	int64_t unbroken_at; /* the same for a GT that never idled */
	struct package package;
	struct tile tiles[TILE_LIMIT];
	struct gt_set gts;
	struct engines engines;
	struct power power;
	struct render_node node;
};

struct intel_variant {
	void (*find_gts)(struct device *device, struct gt_set *set);
	void (*read_load)(struct device *device, struct reading *reading);
	const struct memory_query *memory;
	const struct sensor *sensors;
	size_t n_sensors;
};

extern const struct vendor intel_vendor;

enum intel_type intel_type(struct device *device);

void intel_peek(struct device *device, struct reading *reading);
void intel_read(struct device *device, struct reading *reading,
		const struct intel_variant *variant);
void intel_close(struct device *device);

/* load.c */
void i915_read_load(struct device *device, struct reading *reading);
void xe_read_load(struct device *device, struct reading *reading);
/* package.c: an integrated GPU has no sensor of its own, and shares the processor's. */
void package_read_temperature(struct device *device, struct reading *reading);
/* tiles.c: the tiles of a Max GPU, as partitions. */
void tiles_read(struct device *device, struct reading *reading,
		const struct memory_regions *regions);
/* max.c: what only Intel's own build of i915 has. A NULL GT stands for all. */
struct value max_count_errors(struct device *device, const struct gt *gt, enum gpu_field field);
void max_read_errors(struct device *device, struct reading *reading);
void max_read_memory(struct device *device, struct reading *reading);
