/* SPDX-License-Identifier: MIT */
#include "drivers/intel/engines.h"

#include <errno.h>

#include "linux/sysroot.h"
#include "util/text.h"

#define I915_CLASS_SHIFT 12

static const enum gpu_field class_fields[INTEL_ENGINE_CLASS_COUNT] = {
	[INTEL_ENGINE_RENDER] = GPU_UTIL_RENDER,   [INTEL_ENGINE_COPY] = GPU_UTIL_COPY,
	[INTEL_ENGINE_VIDEO] = GPU_UTIL_VIDEO,	   [INTEL_ENGINE_ENHANCE] = GPU_UTIL_ENHANCE,
	[INTEL_ENGINE_COMPUTE] = GPU_UTIL_COMPUTE,
};

static int find_pmu_by_address(struct pmu *pmu, const struct gpu *gpu)
{
	const struct pci_address *at = &gpu->address;

	return pmu_find(pmu, PATHF("%s_%04x_%02x_%02x.%x", gpu->driver, at->domain, at->bus,
				   at->device, at->function));
}

static int find_i915_pmu(struct pmu *pmu, const struct gpu *gpu)
{
	const struct pci_address integrated = { .device = 2 };

	/* The plain name is this one GPU's, never a second card's. */
	if (pci_address_compare(&gpu->address, &integrated) == 0)
		return pmu_find(pmu, "i915");
	return find_pmu_by_address(pmu, gpu);
}

static int add_i915_engines(struct engines *engines)
{
	AUTO(closedirp) DIR *dir = sysroot_opendir(PATHF("%s/events", engines->pmu.dir));
	const struct dirent *entry;

	while (dir && (entry = readdir(dir))) {
		const char *suffix = strrchr(entry->d_name, '-');
		uint64_t config;

		if (!suffix || !text_equal(suffix, "-busy"))
			continue;

		const int error = pmu_event_config(&engines->pmu, entry->d_name, &config);

		if (error < 0)
			return error;
		if (config >> I915_CLASS_SHIFT >= INTEL_ENGINE_CLASS_COUNT)
			continue;

		const int busy = pmu_add(&engines->pmu, config);

		if (busy < 0)
			return busy;
		engines->list[engines->n_engines++] =
			(struct intel_engine){ config >> I915_CLASS_SHIFT, busy, -1 };
	}
	return 0;
}

static int add_xe_counter(struct pmu *pmu, const char *event, int gt, enum intel_engine_class class,
			  unsigned int instance)
{
	uint64_t config = 0;
	int error = pmu_event_config(pmu, event, &config);

	if (error >= 0)
		error = pmu_set_term(pmu, "gt", gt, &config);
	if (error >= 0)
		error = pmu_set_term(pmu, "engine_class", class, &config);
	if (error >= 0)
		error = pmu_set_term(pmu, "engine_instance", instance, &config);
	return error < 0 ? error : pmu_add(pmu, config);
}

/* xe lists no engines in sysfs, but numbers them from 0 and refuses the first that is absent. */
static int add_xe_class(struct engines *engines, int gt, enum intel_engine_class class)
{
	for (unsigned int i = 0;; i++) {
		const int busy = add_xe_counter(&engines->pmu, "engine-active-ticks", gt, class, i);

		if (busy < 0)
			return busy == -ENOENT ? 0 : busy;

		const int total = add_xe_counter(&engines->pmu, "engine-total-ticks", gt, class, i);

		if (total < 0)
			return total;
		engines->list[engines->n_engines++] = (struct intel_engine){ class, busy, total };
	}
}

static int add_xe_engines(struct engines *engines, const struct gt_set *set)
{
	int error = 0;

	for (size_t i = 0; i < set->n_gts; i++)
		for (int class = 0; class < INTEL_ENGINE_CLASS_COUNT && !error; class ++)
			error = add_xe_class(engines, set->gts[i].number, class);
	return error;
}

/* Some of the engines would give too low a load, so a failure drops them all. */
static void finish_opening(struct engines *engines, int error)
{
	if (error < 0 || !engines_counting(engines)) {
		engines_close(engines);
		engines->error = error < 0 ? error : -ENOENT;
	}
	engines->tried = true;
}

void engines_open_i915(struct engines *engines, const struct gpu *gpu)
{
	if (!engines->tried)
		finish_opening(engines,
			       find_i915_pmu(&engines->pmu, gpu) ?: add_i915_engines(engines));
}

void engines_open_xe(struct engines *engines, const struct gpu *gpu, const struct gt_set *set)
{
	if (!engines->tried)
		finish_opening(engines, find_pmu_by_address(&engines->pmu, gpu)
						?: add_xe_engines(engines, set));
}

bool engines_wanted(const struct reading *reading)
{
	for (int class = 0; class < INTEL_ENGINE_CLASS_COUNT; class ++)
		if (reading_wants(reading, class_fields[class]))
			return true;
	return reading_wants(reading, GPU_UTIL);
}

static struct value load_between(const struct engine_time *before, const struct engine_time *now)
{
	if (now->total == before->total)
		return value_missing(VALUE_PENDING);
	if (now->total < before->total)
		return value_missing(VALUE_INVALID);
	/* Busy time is partly an estimate, which may step back or run a little ahead. */
	if (now->busy <= before->busy)
		return value_number(0);

	const double share = (double)(now->busy - before->busy) / (now->total - before->total);

	return value_number(MIN(share, 1) * 100 * PERCENT);
}

/* Adds up the engines of CLASS. Returns whether there are any. */
static bool sum_class(const struct engines *engines, const struct pmu_counts *counts,
		      enum intel_engine_class class, struct engine_time *sum)
{
	bool found = false;

	for (size_t i = 0; i < engines->n_engines; i++) {
		const struct intel_engine *engine = &engines->list[i];

		if (engine->class != class)
			continue;
		sum->busy += counts->counts[engine->busy];
		sum->total +=
			engine->total < 0 ? counts->nanoseconds : counts->counts[engine->total];
		found = true;
	}
	return found;
}

static struct value report_loads(struct engines *engines, const struct pmu_counts *counts,
				 struct reading *reading)
{
	const char *source = PATHF("perf: %s", path_basename(engines->pmu.dir));
	struct value busiest = value_number(0);

	for (int class = 0; class < INTEL_ENGINE_CLASS_COUNT; class ++) {
		struct engine_time *last = &engines->last[class];
		struct engine_time now = { 0 };

		if (!sum_class(engines, counts, class, &now))
			continue;

		const struct value load =
			engines->started ? load_between(last, &now) : value_missing(VALUE_PENDING);

		*last = (struct engine_time){ MAX(last->busy, now.busy), now.total };
		reading_put(reading, class_fields[class], load, source);
		busiest = value_higher(busiest, load);
	}
	engines->started = true;
	reading_put(reading, GPU_UTIL, busiest, PATHF("%s, the busiest class of engine", source));
	return busiest;
}

void engines_report_all(struct reading *reading, struct value load, const char *source)
{
	for (int class = 0; class < INTEL_ENGINE_CLASS_COUNT; class ++)
		reading_put(reading, class_fields[class], load, source);
}

struct value engines_read(struct engines *engines, struct reading *reading)
{
	struct pmu_counts counts;
	const int error =
		engines_counting(engines) ? pmu_read(&engines->pmu, &counts) : engines->error;

	if (engines_counting(engines) && !error)
		return report_loads(engines, &counts, reading);
	if (!error || error == -ENOENT)
		return value_missing(VALUE_UNSUPPORTED);

	const enum value_state reason = device_reason(error);
	const char *source = reason == VALUE_DENIED ? "perf, which needs CAP_PERFMON" : "perf";

	engines->started = false;
	reading_fail(reading, GPU_UTIL, reason, source);
	engines_report_all(reading, value_missing(reason), source);
	return value_missing(reason);
}

void engines_close(struct engines *engines)
{
	pmu_close(&engines->pmu);
	*engines = (struct engines){ 0 };
}
