/* SPDX-License-Identifier: MIT */
/* The load: from perf where that is allowed and does no harm, else from the time awake. */
#include "drivers/intel/intel.h"
#include "util/clock.h"
#include "util/text.h"

/* Reading an idle GT's files rouses it for about this share of the time. */
#define IDLE_LOAD (PERCENT / 2)
/* Each change of source costs a sample, so none is undone before this much time has passed. */
#define PATIENCE (5 * SECOND)

static bool is_recent(int64_t time)
{
	return time && clock_monotonic() - time < PATIENCE;
}

static bool is_idle_load(struct value load)
{
	return value_ok(&load) && load.number <= IDLE_LOAD;
}

/* The work of virtual functions shows in neither perf nor the host's clients. */
static bool has_guests(struct device *device)
{
	const struct value count = device_read_number(device, "sriov_numvfs", 1);

	return value_number_or(&count, 0) > 0;
}

static struct time_awake read_time_awake(struct device *device, struct reading *reading)
{
	struct intel *intel = device->data;
	const struct gt_set *set = &intel->gts;
	const struct time_awake awake = gt_measure_awake(&intel->gts, device);

	if (awake.unbroken)
		intel->unbroken_at = clock_monotonic();
	if (is_recent(intel->unbroken_at) && !has_guests(device))
		reading->load_bound = awake.share;
	else if (set->n_gts)
		reading_put(reading, GPU_UTIL, awake.share,
			    PATHF("%s/%s: time out of the idle state, an upper bound",
				  set->gts[0].dir, set->files->idle_ms));
	return awake;
}

/* The PMU's counters neither wake the GPU nor hold it. */
void i915_read_load(struct device *device, struct reading *reading)
{
	struct intel *intel = device->data;

	engines_open_i915(&intel->engines, &device->gpu);
	/* First, so that a refusal from perf does not hide that this one is pending. */
	if (reading_wants(reading, GPU_UTIL) &&
	    (!engines_counting(&intel->engines) || has_guests(device)))
		read_time_awake(device, reading);
	else if (reading->extras & WANT_PARTITIONS)
		gt_measure_awake(&intel->gts, device);
	engines_read(&intel->engines, reading);
}

/* Returns whether the GPU has idled for so long that no engine need be looked at. */
static bool read_resting(struct device *device, struct reading *reading)
{
	struct intel *intel = device->data;
	const struct time_awake awake = read_time_awake(device, reading);
	const bool pending = awake.share.state == VALUE_PENDING;

	if (pending ? !awake.idle_now : !is_idle_load(awake.share))
		intel->worked_at = clock_monotonic();
	if (is_recent(intel->worked_at))
		return false;
	engines_report_all(reading, pending ? awake.share : value_number(0),
			   "gtidle: every GT stayed in its idle state");
	return true;
}

/*
 * An open counter keeps xe out of its idle state and out of runtime suspend, and a client's fdinfo
 * rouses it. So both are left alone while it idles, and the counters whenever it may suspend or
 * only its idle state tells of its guests.
 */
void xe_read_load(struct device *device, struct reading *reading)
{
	struct intel *intel = device->data;
	struct engines *engines = &intel->engines;
	const bool must_idle = device->may_sleep || has_guests(device);

	if (!engines_counting(engines)) {
		if (read_resting(device, reading) || must_idle)
			return;
		engines_open_xe(engines, &device->gpu, &intel->gts);
		reading->load_began = engines_counting(engines);
	}

	const struct value load = engines_read(engines, reading);

	if (!engines_counting(engines))
		return;
	if (!is_idle_load(load))
		intel->worked_at = clock_monotonic();
	gt_forget_idle_time(&intel->gts);
	if (must_idle || !is_recent(intel->worked_at)) {
		engines_close(engines);
		gt_measure_awake(&intel->gts, device);
	}
}
