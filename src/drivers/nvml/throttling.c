/* SPDX-License-Identifier: MIT */
/* How long each cause has held the clock down, from the driver's counters of nanoseconds. */
#include "drivers/nvml/query.h"
#include "util/clock.h"

#define SOURCE "nvmlDeviceGetFieldValues (time throttled)"
#define NO_FIELD GPU_FIELD_COUNT

/* The ids from NV_FI_DEV_CLOCKS_EVENT_REASON_SW_THERM_SLOWDOWN on came with 575, and then moved. */
#define FIRST_DETAILED_DRIVER 575
#define FIRST_RENUMBERED_DRIVER 590
#define RENUMBERING (269 - 251)

static const struct counter {
	unsigned int id;
	enum gpu_field total;
	enum gpu_field share;
} counters[THROTTLE_COUNTER_COUNT] = {
	{ NV_FI_DEV_PERF_POLICY_POWER, GPU_HELD_POWER_CAP, GPU_THROTTLE_POWER },
	{ NV_FI_DEV_PERF_POLICY_THERMAL, NO_FIELD, GPU_THROTTLE_THERMAL },
	{ NV_FI_DEV_PERF_POLICY_SYNC_BOOST, GPU_HELD_SYNC_BOOST, NO_FIELD },
	{ NV_FI_DEV_CLOCKS_EVENT_REASON_SW_THERM_SLOWDOWN, GPU_HELD_SW_THERMAL,
	  GPU_THROTTLE_THERMAL },
	{ NV_FI_DEV_CLOCKS_EVENT_REASON_HW_THERM_SLOWDOWN, GPU_HELD_HW_THERMAL,
	  GPU_THROTTLE_THERMAL },
	{ NV_FI_DEV_CLOCKS_EVENT_REASON_HW_POWER_BRAKE_SLOWDOWN, GPU_HELD_BRAKE,
	  GPU_THROTTLE_POWER },
};

/* Fills in the ids that this driver has, and returns how many those are. */
static int choose_ids(struct nvml_field_value entries[THROTTLE_COUNTER_COUNT])
{
	char version[NV_TEXT_SIZE + 1];
	const long branch = library_driver_version(version) ? 0 : strtol(version, NULL, 10);
	int count = 0;

	for (; count < THROTTLE_COUNTER_COUNT; count++) {
		const unsigned int id = counters[count].id;
		const bool is_recent = id >= NV_FI_DEV_CLOCKS_EVENT_REASON_SW_THERM_SLOWDOWN;

		if (is_recent && branch < FIRST_DETAILED_DRIVER)
			break;
		entries[count].id =
			is_recent && branch < FIRST_RENUMBERED_DRIVER ? id - RENUMBERING : id;
	}
	return count;
}

static struct value microseconds_in(struct query *query, enum nvml_code code,
				    const struct nvml_field_value *entry)
{
	code = code ?: entry->code;
	if (code == NV_ERROR_INVALID_ARGUMENT)
		return value_missing(VALUE_UNSUPPORTED);
	if (code != NV_SUCCESS)
		return query_failure(query, code);
	if (entry->type != NV_VALUE_TYPE_UNSIGNED_LONG_LONG || entry->as_llong < 0)
		return value_missing(VALUE_INVALID);
	return value_number(entry->as_llong / 1000);
}

void nvml_read_throttling(struct query *query)
{
	struct nvml_field_value entries[THROTTLE_COUNTER_COUNT] = { 0 };
	struct value power = { 0 }, thermal = { 0 };

	if (!QUERY_WANTS_ANY(query, GPU_THROTTLE_POWER, GPU_THROTTLE_THERMAL, GPU_HELD_POWER_CAP,
			     GPU_HELD_SYNC_BOOST, GPU_HELD_SW_THERMAL, GPU_HELD_HW_THERMAL,
			     GPU_HELD_BRAKE))
		return;

	const int count = choose_ids(entries);
	const enum nvml_code code = NVML(nvmlDeviceGetFieldValues, query->handle, count, entries);

	for (int i = 0; i < THROTTLE_COUNTER_COUNT; i++) {
		const struct value total = i < count ? microseconds_in(query, code, &entries[i])
						     : value_missing(VALUE_UNSUPPORTED);
		struct value share =
			rate_update(&query->kept->throttled[i], total, 0, 100.0 * PERCENT / SECOND);

		/* The rate drops NVML's code, which tells a failed GPU from an odd value. */
		if (!value_ok(&total))
			share = total;
		/* A counter moves in steps, so a short span can hold more than its own length. */
		if (value_ok(&share))
			share.number = MIN(share.number, 100 * PERCENT);
		if (counters[i].total != NO_FIELD)
			reading_put(query->reading, counters[i].total, total, SOURCE);
		/* The causes of one kind overlap, so their times are not added. */
		if (counters[i].share == GPU_THROTTLE_POWER)
			power = value_max_supported(power, share);
		else if (counters[i].share == GPU_THROTTLE_THERMAL)
			thermal = value_max_supported(thermal, share);
	}
	reading_put(query->reading, GPU_THROTTLE_POWER, power, SOURCE);
	reading_put(query->reading, GPU_THROTTLE_THERMAL, thermal, SOURCE);
}
