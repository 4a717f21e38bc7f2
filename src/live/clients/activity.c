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

static enum gpu_activity judge_process(const struct accounting *accounting,
				       const struct client *client)
{
	const struct scanned_process *holder = client->holder;

	/* A compositor holds every GPU, and is always at work on the one with the screens. */
	if (role_is_display_server(holder) || role_is_caretaker(holder) ||
	    (role_is_broker(holder) && client->nodes == NODE_CARD))
		return ACTIVITY_IDLE;
	if (client->nodes & NODE_NVIDIA && holder->nodes & NODE_NVIDIA_COMPUTE)
		return ACTIVITY_BUSY;
	return judge(client_cpu(accounting, client), BUSY_CPU);
}

static enum gpu_activity judge_client(const struct accounting *accounting,
				      const struct client *client)
{
	if (client->in_kfd && client->has_queues)
		return ACTIVITY_BUSY;
	if (!client->nodes)
		return ACTIVITY_IDLE;

	const enum gpu_activity by_counters = judge(load_busiest(&client->load, ENGINES_ALL), 1);
	if (by_counters != ACTIVITY_IDLE || (client->load.n_engines && !client->has_queues))
		return by_counters;
	return judge_process(accounting, client);
}

enum gpu_activity activity_of(const struct accounting *accounting, size_t gpu)
{
	enum gpu_activity activity =
		accounting->state == VALUE_OK ? ACTIVITY_IDLE : ACTIVITY_UNKNOWN;

	for (size_t i = 0; i < accounting->n_clients && activity != ACTIVITY_BUSY; i++) {
		const enum gpu_activity own =
			accounting->clients[i].gpu == gpu
				? judge_client(accounting, &accounting->clients[i])
				: ACTIVITY_IDLE;

		if (own != ACTIVITY_IDLE)
			activity = own;
	}
	return activity;
}
