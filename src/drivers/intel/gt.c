/* SPDX-License-Identifier: MIT */
#include "drivers/intel/gt.h"

#include "linux/sysroot.h"
#include "model/throttle.h"
#include "util/clock.h"
#include "util/text.h"

struct gt *gt_add(struct gt_set *set, const struct device *device, const char *dir, int number)
{
	if (set->n_gts == GT_LIMIT || !sysroot_exists(PATHF("%s/%s", device->gpu.path, dir)))
		return NULL;

	struct gt *gt = &set->gts[set->n_gts++];

	text_copy(gt->dir, sizeof(gt->dir), dir);
	gt->number = number;
	return gt;
}

static struct value read_number(struct device *device, const struct gt *gt, const char *file)
{
	return device_read_number(device, PATHF("%s/%s", gt->dir, file), 1);
}

struct value gt_clock(struct device *device, const struct gt *gt, const char *file)
{
	return device_read_number(device, PATHF("%s/%s", gt->dir, file), MEGAHERTZ);
}

/* Of several tiles, the fastest counts. */
static void read_clock(const struct gt_set *set, struct device *device, struct reading *reading,
		       enum gpu_field field, const char *file)
{
	struct value clock = value_number(INT64_MIN);
	char path[PATH_SIZE];
	bool found = false;

	if (!reading_wants(reading, field))
		return;
	for (size_t i = 0; i < set->n_gts; i++) {
		if (set->gts[i].media != (field == GPU_FREQ_VIDEO))
			continue;
		path_format(path, "%s/%s", set->gts[i].dir, file);
		clock = value_higher(clock, device_read_number(device, path, MEGAHERTZ));
		found = true;
	}
	if (found)
		reading_put(reading, field, clock, path);
}

void gt_read_actual_clocks(const struct gt_set *set, struct device *device, struct reading *reading)
{
	read_clock(set, device, reading, GPU_FREQ, set->files->actual);
	read_clock(set, device, reading, GPU_FREQ_VIDEO, set->files->actual);
}

void gt_read_set_clocks(const struct gt_set *set, struct device *device, struct reading *reading)
{
	read_clock(set, device, reading, GPU_FREQ_MIN, set->files->lowest);
	read_clock(set, device, reading, GPU_FREQ_MAX, set->files->highest);
	read_clock(set, device, reading, GPU_FREQ_REQ, set->files->requested);
}

static bool reads_zero(struct device *device, const struct gt *gt, const char *file)
{
	const struct value value = read_number(device, gt, file);

	return value_ok(&value) && value.number == 0;
}

static bool is_idle_now(const struct gt_files *files, struct device *device, const struct gt *gt)
{
	const char *status;

	if (!files->idle_status)
		return reads_zero(device, gt, files->actual);
	return device_read_text(device, PATHF("%s/%s", gt->dir, files->idle_status), &status) >=
		       0 &&
	       text_equal(status, "gt-c6");
}

/* The firmware raises the clock only for work. */
static bool clock_is_raised(const struct gt_files *files, struct device *device,
			    const struct gt *gt)
{
	const struct value actual = gt_clock(device, gt, files->actual);
	struct value floor = gt_clock(device, gt, files->lowest);

	for (size_t i = 0; i < ARRAY_SIZE(files->resting); i++)
		floor = value_busier(floor, gt_clock(device, gt, files->resting[i]));
	return value_ok(&actual) && value_ok(&floor) && actual.number > floor.number;
}

static struct value share_awake(const struct gt_files *files, struct device *device, struct gt *gt,
				struct time_awake *all)
{
	if (files->idle_enabled && reads_zero(device, gt, files->idle_enabled))
		return value_missing(VALUE_UNSUPPORTED);

	const bool idle_now = is_idle_now(files, device, gt);
	const struct value count = read_number(device, gt, files->idle_ms);
	const struct rate before = gt->idle;
	const struct value idle =
		rate_update(&gt->idle, count, files->idle_wrap, 100.0 * PERCENT / 1000);

	all->idle_now &= idle_now;
	if (!value_ok(&idle))
		return idle;
	/* A counter that stands still means full load only if it works. */
	if (count.number == 0 && before.count == 0)
		return value_missing(VALUE_UNSUPPORTED);
	if (count.number == before.count && idle_now)
		return value_missing(VALUE_INVALID);
	all->unbroken |= count.number == before.count;
	if (count.number == before.count && !clock_is_raised(files, device, gt))
		return value_missing(VALUE_UNSUPPORTED);
	/* Whole milliseconds overshoot a short span a little. A leap is no measurement. */
	if (count.number - before.count > (gt->idle.time - before.time + SECOND) / MILLISECOND)
		return value_missing(VALUE_INVALID);
	return value_number(MAX(0, 100 * PERCENT - idle.number));
}

struct time_awake gt_measure_awake(struct gt_set *set, struct device *device)
{
	struct time_awake all = { .share = value_number(0), .idle_now = true };

	for (struct gt *gt = set->gts; gt < set->gts + set->n_gts; gt++) {
		gt->awake = share_awake(set->files, device, gt, &all);
		all.share = value_higher(all.share, gt->awake);
	}
	return set->n_gts ? all : (struct time_awake){ 0 };
}

void gt_forget_idle_time(struct gt_set *set)
{
	for (size_t i = 0; i < set->n_gts; i++) {
		set->gts[i].idle = (struct rate){ 0 };
		set->gts[i].awake = value_missing(VALUE_UNSUPPORTED);
	}
}

static enum throttle_cause cause_of(const char *reason)
{
	if (strstr(reason, "thermal") || text_equal(reason, "prochot") ||
	    text_equal(reason, "ratl"))
		return THROTTLE_THERMAL;
	if (text_after(reason, "pl") || text_after(reason, "psys_"))
		return THROTTLE_POWER;
	if (text_equal(reason, "vr_tdc") || text_equal(reason, "iccmax") ||
	    text_equal(reason, "fastvmode"))
		return THROTTLE_CURRENT;
	return THROTTLE_OTHER;
}

static int compare_names(const void *a, const void *b)
{
	return strcmp(a, b);
}

/* Each generation of chips has its own reasons. */
static void list_reasons(struct gt_set *set, const struct device *device)
{
	const struct gt_files *files = set->files;
	AUTO(closedirp)
	DIR *dir = sysroot_opendir(
		PATHF("%s/%s%s", device->gpu.path, set->gts[0].dir, files->throttle_dir));
	const struct dirent *entry;

	while (dir && set->n_reasons < THROTTLE_REASON_LIMIT && (entry = readdir(dir))) {
		const char *reason = text_after(entry->d_name, files->throttle_prefix);

		if (reason && !text_equal(reason, "status") &&
		    text_copy(set->reasons[set->n_reasons], sizeof(set->reasons[0]), reason))
			set->n_reasons++;
	}
	qsort(set->reasons, set->n_reasons, sizeof(set->reasons[0]), compare_names);
}

/* A flag in the throttle directory: 1 if it is set on any render GT. */
static struct value read_flag(const struct gt_set *set, struct device *device, const char *prefix,
			      const char *name)
{
	struct value flag = value_number(0);

	for (size_t i = 0; i < set->n_gts; i++) {
		const char *path =
			PATHF("%s%s/%s%s", set->gts[i].dir, set->files->throttle_dir, prefix, name);

		if (!set->gts[i].media)
			flag = value_higher(flag, device_read_number(device, path, 1));
	}
	return value_ok(&flag) && flag.number > 1 ? value_missing(VALUE_INVALID) : flag;
}

static void add_reasons(struct gt_set *set, struct device *device, struct throttle *throttle)
{
	if (set->n_reasons == 0)
		list_reasons(set, device);
	for (size_t i = 0; i < set->n_reasons; i++) {
		const char *reason = set->reasons[i];
		const struct value flag =
			read_flag(set, device, set->files->throttle_prefix, reason);

		if (value_ok(&flag) && flag.number)
			throttle_add(throttle, cause_of(reason), reason);
	}
	/* The reason has no file, or passed between the two reads. */
	if (!throttle->causes)
		throttle_add(throttle, THROTTLE_OTHER, "unknown");
}

void gt_read_throttle(struct gt_set *set, struct device *device, struct reading *reading)
{
	const struct gt_files *files = set->files;
	struct throttle throttle = { 0 };

	if (!reading_wants_any(reading, GPU_THROTTLE, GPU_THROTTLE_DETAIL) || set->n_gts == 0 ||
	    !files->throttle_status)
		return;

	const char *source =
		PATHF("%s%s/%s*", set->gts[0].dir, files->throttle_dir, files->throttle_prefix);
	const struct value status = read_flag(set, device, "", files->throttle_status);

	if (!value_ok(&status)) {
		reading_fail(reading, GPU_THROTTLE, status.state, source);
		reading_fail(reading, GPU_THROTTLE_DETAIL, status.state, source);
		return;
	}
	if (status.number)
		add_reasons(set, device, &throttle);
	reading_set_throttle(reading, &throttle, source);
}
