/* SPDX-License-Identifier: MIT */
#include "live/clients/activity.h"

#include "live/clients/activity-roles.h"

/* Of one CPU. Less is the stir of a program that waits for something to do. */
#define BUSY_CPU (1 * PERCENT)

static enum gpu_activity judge(struct value rate, int64_t least)
{
	if (value_ok(&rate))
		return rate.number >= least ? ACTIVITY_BUSY : ACTIVITY_IDLE;
	return rate.state == VALUE_UNSUPPORTED ? ACTIVITY_IDLE : ACTIVITY_UNKNOWN;
}

static enum gpu_activity judge_process(const struct tally *tally, const struct usage *usage)
{
	const struct holder *holder = usage->holder;

	/* A compositor holds every GPU, and is always at work on the one with the screens. */
	if (role_is_display_server(holder) || role_is_caretaker(holder) ||
	    (role_is_broker(holder) && usage->nodes == NODE_CARD))
		return ACTIVITY_IDLE;
	if (usage->nodes & NODE_NVIDIA && holder->nodes & NODE_NVIDIA_COMPUTE)
		return ACTIVITY_BUSY;
	return judge(usage_cpu(tally, usage), BUSY_CPU);
}

static enum gpu_activity judge_usage(const struct tally *tally, const struct usage *usage)
{
	if (usage->in_kfd && usage->has_queues)
		return ACTIVITY_BUSY;
	if (!usage->nodes)
		return ACTIVITY_IDLE;

	const enum gpu_activity by_counters = judge(load_busiest(&usage->load, ENGINES_ALL), 1);
	if (by_counters != ACTIVITY_IDLE || (usage->load.n_engines && !usage->has_queues))
		return by_counters;
	return judge_process(tally, usage);
}

enum gpu_activity activity_of(const struct tally *tally, size_t gpu)
{
	enum gpu_activity activity = tally->state == VALUE_OK ? ACTIVITY_IDLE : ACTIVITY_UNKNOWN;

	for (size_t i = 0; i < tally->n_usages && activity != ACTIVITY_BUSY; i++) {
		const enum gpu_activity own = tally->usages[i].gpu == gpu
						      ? judge_usage(tally, &tally->usages[i])
						      : ACTIVITY_IDLE;

		if (own != ACTIVITY_IDLE)
			activity = own;
	}
	return activity;
}
