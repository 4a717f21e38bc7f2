/* SPDX-License-Identifier: MIT */
/* The load of each class of engine, from the driver's perf PMU. */
#pragma once

#include "drivers/intel/gt.h"
#include "drivers/intel/pmu.h"

/* As both drivers number them. */
enum intel_engine_class {
	INTEL_ENGINE_RENDER,
	INTEL_ENGINE_COPY,
	INTEL_ENGINE_VIDEO,
	INTEL_ENGINE_ENHANCE,
	INTEL_ENGINE_COMPUTE,
	INTEL_ENGINE_CLASS_COUNT,
};

struct intel_engine {
	enum intel_engine_class class;
	int busy; /* a place in the PMU's group */
	int total; /* the same, or -1 if BUSY counts nanoseconds */
};

struct engine_time {
	uint64_t busy;
	uint64_t total;
};

/* Zeroed until the counters are first tried. */
struct engines {
	bool tried;
	int error; /* why the counters are not open */
	struct pmu pmu;
	struct intel_engine list[PMU_EVENT_LIMIT];
	size_t n_engines;
	bool started;
	struct engine_time last[INTEL_ENGINE_CLASS_COUNT];
};

/* Each opens all the counters or none, once. */
void engines_open_i915(struct engines *engines, const struct gpu *gpu);
void engines_open_xe(struct engines *engines, const struct gpu *gpu, const struct gt_set *set);

static inline bool engines_counting(const struct engines *engines)
{
	return engines->n_engines > 0;
}

bool engines_wanted(const struct reading *reading);
/* Gives every class the same LOAD. */
void engines_report_all(struct reading *reading, struct value load, const char *source);
/* Fills util and the classes, or says why perf cannot. Returns the load of the busiest class. */
struct value engines_read(struct engines *engines, struct reading *reading);
void engines_close(struct engines *engines);
