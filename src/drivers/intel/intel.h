/* SPDX-License-Identifier: MIT */
/* What i915 and xe share: all but the names of their files and the shape of their ioctls. */
#pragma once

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

/* A device's DATA. */
struct intel {
	enum intel_type type;
	int64_t fans_read_at; /* 0 until they have been */
	int64_t suspended_ms; /* in all, as of the last reading */
	struct gt_set gts;
	struct engines engines;
	struct power power;
	struct render_node node;
};

struct intel_variant {
	void (*find_gts)(struct device *device, struct gt_set *set);
	/* Opens the perf counters if they do no harm now, and closes them otherwise. */
	void (*prepare_engines)(struct device *device, struct intel *intel);
	const struct memory_query *memory;
	const struct sensor *sensors;
	size_t n_sensors;
	/* Energy counters, each under the field that its growth gives; and power limits. */
	const struct sensor *power_sensors;
	size_t n_power_sensors;
};

extern const struct vendor intel_vendor;

enum intel_type intel_type(struct device *device);

void intel_peek(struct device *device, struct reading *reading);
void intel_read(struct device *device, struct reading *reading,
		const struct intel_variant *variant);
void intel_close(struct device *device);
