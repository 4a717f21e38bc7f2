/* SPDX-License-Identifier: MIT */
#include "stats/sharing.h"

#include <inttypes.h>

#include "util/message.h"

/* Opening a node costs this much at most: amdgpu's page tables, for one, take 2 MiB. */
#define HOLDER_MEMORY (8 * MEBIBYTE)

void sharing_needs(struct field_set *fields)
{
	static const size_t ids[] = { GPU_CLIENTS,  GPU_TYPE,	     CLIENT_UTIL,
				      CLIENT_KIND,  CLIENT_MEM_USED, CLIENT_SYSMEM_USED,
				      CLIENT_MIG_GI };

	for (size_t i = 0; i < ARRAY_SIZE(ids); i++)
		field_set_add(fields, ids[i]);
}

/* A runtime such as ROCm opens every GPU that it can see, also those that it gives no work. */
static bool only_holds(const struct value *client)
{
	const struct value *load = &client[CLIENT_UTIL];
	const struct value *memory = &client[CLIENT_MEM_USED],
			   *system = &client[CLIENT_SYSMEM_USED];

	if (value_is_set(load) || !(value_ok(memory) || value_ok(system)) ||
	    value_number_or(memory, 0) > HOLDER_MEMORY ||
	    value_number_or(system, 0) > HOLDER_MEMORY)
		return false;
	/* Work that no load shows, as in ROCm's queues, still takes device memory. */
	return value_ok(load) || client[CLIENT_KIND].state == VALUE_UNSUPPORTED ||
	       value_number_or(memory, MEBIBYTE) < MEBIBYTE;
}

void sharing_start(struct sharing *sharing, const struct value *gpu)
{
	sharing->contest = (struct contest){ .gpu = gpu };
}

void sharing_add(struct sharing *sharing, const struct value *client, const void *group)
{
	struct contest *contest = &sharing->contest;

	contest->n_rows++;
	if (only_holds(client))
		return;
	if (contest->n_users++ == 0)
		contest->group = group;
	contest->has_rivals |= group != contest->group;
	contest->has_unknown_load |= value_number_or(&client[CLIENT_UTIL], -1) < 0;
	contest->has_mig |=
		value_ok(&client[CLIENT_MIG_GI]) ||
		(value_ok(&client[GPU_PARTITION]) && value_text_is(&client[GPU_VENDOR], "nvidia"));
	contest->load += (double)value_number_or(&client[CLIENT_UTIL], 0);
}

static enum obstacle find_obstacle(const struct contest *contest)
{
	const struct value *gpu = contest->gpu, *count = &gpu[GPU_CLIENTS];

	if (value_ok(count) ? count->number > contest->n_rows : count->state != VALUE_UNSUPPORTED)
		return OBSTACLE_PARTIAL_VIEW;
	if (contest->has_mig)
		return OBSTACLE_MIG;
	if (contest->has_rivals && contest->has_unknown_load)
		return OBSTACLE_UNKNOWN_LOADS;
	if (value_text_is(&gpu[GPU_VENDOR], "amd") && value_text_is(&gpu[GPU_TYPE], "integrated"))
		return OBSTACLE_CPU_POWER;
	return contest->has_rivals && contest->load == 0 ? OBSTACLE_NO_LOADS : OBSTACLE_NONE;
}

/* Whether the GPU's own load stands in for that of the only group on it. */
static bool takes_gpu_load(const struct contest *contest, enum obstacle obstacle)
{
	return contest->has_unknown_load && value_ok(&contest->gpu[GPU_UTIL]) &&
	       (obstacle == OBSTACLE_NONE || obstacle == OBSTACLE_CPU_POWER);
}

struct share sharing_share(const struct sharing *sharing, const struct value *client)
{
	const struct contest *contest = &sharing->contest;
	struct share share = { .only_holds = only_holds(client), .load = client[CLIENT_UTIL] };

	if (share.only_holds) {
		share.load = value_number(0);
		return share;
	}
	share.obstacle = find_obstacle(contest);
	if (takes_gpu_load(contest, share.obstacle))
		share.load = value_number(contest->gpu[GPU_UTIL].number / contest->n_users);
	if (!share.obstacle)
		share.fraction = contest->has_rivals ? (double)share.load.number / contest->load
						     : 1 / (double)contest->n_users;
	return share;
}

void sharing_end(struct sharing *sharing, int64_t length)
{
	const struct contest *contest = &sharing->contest;

	if (contest->n_users == 0)
		return;

	const enum obstacle obstacle = find_obstacle(contest);
	sharing->left_out[obstacle] += length;
	if (contest->has_unknown_load && !takes_gpu_load(contest, obstacle))
		sharing->without_load += length;
}

void sharing_explain_energy(const struct sharing *sharing, const char *host, int64_t index,
			    bool has_energy)
{
	static const char *const causes[OBSTACLE_COUNT] = {
		[OBSTACLE_NONE] = "it gave neither a counter nor its power",
		[OBSTACLE_PARTIAL_VIEW] = "the recorder could not see every process",
		[OBSTACLE_UNKNOWN_LOADS] = "several used it and not all their loads are known",
		[OBSTACLE_NO_LOADS] = "several held it and none had any load",
		[OBSTACLE_MIG] = "it was divided by MIG",
		[OBSTACLE_CPU_POWER] = "its power includes the CPU's",
	};
	const struct unit_info *unit = unit_info(UNIT_SECONDS, false);
	char seconds[NUMBER_SIZE];

	for (enum obstacle obstacle = 0; obstacle < OBSTACLE_COUNT; obstacle++) {
		if (sharing->left_out[obstacle] == 0 || (obstacle == OBSTACLE_NONE && has_energy))
			continue;
		unit_format(seconds, unit, sharing->left_out[obstacle]);
		message_once("%s: the energy of GPU %" PRId64 " is not shared out for %s s: %s",
			     host, index, seconds, causes[obstacle]);
	}
}

void sharing_explain_load(const struct sharing *sharing, const char *host, int64_t index)
{
	char seconds[NUMBER_SIZE];

	if (sharing->without_load == 0)
		return;
	unit_format(seconds, unit_info(UNIT_SECONDS, false), sharing->without_load);
	message_once("%s: busy.seconds and util leave out up to %s s on GPU %" PRId64
		     ", in which a client's load is not known",
		     host, seconds, index);
}
