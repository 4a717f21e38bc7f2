/* SPDX-License-Identifier: MIT */
/* Clocks, throttling and idle time of each GT: a tile's render or media half. */
#pragma once

#include "drivers/common/rate.h"
#include "drivers/common/sysfs.h"
#include "drivers/reading.h"

#define GT_LIMIT 4
#define THROTTLE_REASON_LIMIT 24

/* Names within a GT's directory; NULL for what a driver lacks. */
struct gt_files {
	const char *actual;
	const char *requested;
	const char *lowest;
	const char *highest;
	const char
		*resting[2]; /* besides LOWEST, where the firmware may leave an idle GT's clock */
	const char *throttle_dir;
	const char *throttle_status;
	const char *throttle_prefix; /* of a reason's file */
	const char *idle_ms;
	const char *idle_enabled;
	const char *idle_status;
	int64_t idle_wrap;
};

struct gt {
	char dir[48]; /* from the GPU's directory */
	int number;
	bool media;
	struct rate idle;
	struct value awake; /* as of the last gt_measure_awake() */
};

struct gt_set {
	const struct gt_files *files; /* NULL until the GTs have been looked for */
	struct gt gts[GT_LIMIT];
	size_t n_gts;
	char reasons[THROTTLE_REASON_LIMIT][24];
	size_t n_reasons;
};

/* The time out of the idle state, which is an upper bound of the load. */
struct time_awake {
	struct value share; /* of the GT that was awake longest */
	bool idle_now; /* every GT */
	/* A GT never idled. Full load looks so, but also a perf event or profiler that holds it. */
	bool unbroken;
};

/* The higher of two. If either is missing so is the answer, since it may have been the higher. */
static inline struct value value_higher(struct value a, struct value b)
{
	if (!value_ok(&a))
		return a;
	return !value_ok(&b) || b.number > a.number ? b : a;
}

/* Adds and returns the GT in DIR, or NULL if there is no such directory. */
struct gt *gt_add(struct gt_set *set, const struct device *device, const char *dir, int number);

/* These two leave an idle GT idle, and must come before anything that does not. */
void gt_read_actual_clocks(const struct gt_set *set, struct device *device,
			   struct reading *reading);
struct time_awake gt_measure_awake(struct gt_set *set, struct device *device);

struct value gt_clock(struct device *device, const struct gt *gt, const char *file);

/* Makes the next time awake pending. */
void gt_forget_idle_time(struct gt_set *set);

void gt_read_set_clocks(const struct gt_set *set, struct device *device, struct reading *reading);
void gt_read_throttle(struct gt_set *set, struct device *device, struct reading *reading);
