/* SPDX-License-Identifier: MIT */
#include "stats/command-usage.h"

#include "model/gpu-id.h"
#include "model/gpu.h"

void command_usage_needs(struct field_set *fields)
{
	static const size_t ids[] = { GPU_CLIENTS,    CLIENT_PID,      CLIENT_CHOSEN,
				      CLIENT_FOREIGN, CLIENT_MEM_USED, CLIENT_SYSMEM_USED };

	for (size_t i = 0; i < ARRAY_SIZE(ids); i++)
		field_set_add(fields, ids[i]);
}

static bool is_on(const struct sample *sample, const struct value *client, size_t place)
{
	const struct value *gpu = table_row(&sample->gpus, place);

	/* A whole GPU has the clients of its partitions too. */
	if (!value_ok(&gpu[GPU_PARTITION]))
		return gpu[GPU_INDEX].number == client[GPU_INDEX].number;
	return gpu_row_of_client(&sample->gpus, client) == (int)place;
}

static void note_listing(struct command_usage *usage, enum value_state count)
{
	usage->partial |= count == VALUE_DENIED;
	if (usage->listing != VALUE_OK)
		usage->listing = count == VALUE_DENIED ? VALUE_OK : count;
}

void command_usage_add(struct command_usage *usage, const struct sample *sample, size_t place)
{
	struct value mem = value_number(0), sysmem = value_number(0);
	bool used = false;

	note_listing(usage, table_row(&sample->gpus, place)[GPU_CLIENTS].state);
	for (size_t row = 0; row < sample->clients.n_rows; row++) {
		const struct value *client = table_row(&sample->clients, row);

		if (!is_on(sample, client, place))
			continue;
		if (value_is_set(&client[CLIENT_FOREIGN])) {
			usage->foreign = true;
		} else if (value_is_set(&client[CLIENT_CHOSEN])) {
			value_add(&mem, &client[CLIENT_MEM_USED]);
			value_add(&sysmem, &client[CLIENT_SYSMEM_USED]);
			used = true;
		} else {
			map_key_number(&usage->others, client[CLIENT_PID].number);
			map_get(&usage->others, 1);
		}
	}
	if (used) {
		statistic_add(&usage->mem, &mem, 1, false);
		statistic_add(&usage->sysmem, &sysmem, 1, false);
		usage->used = true;
	}
}

void command_usage_free(struct command_usage *usage)
{
	map_free(&usage->others);
}

struct value command_usage_peak(const struct command_usage *usage, const struct statistic *memory)
{
	if (usage->used)
		return statistic_max(memory);
	if (usage->foreign)
		return value_missing(VALUE_DENIED);
	return (struct value){ .state = usage->listing, .number = 0 };
}

struct value command_usage_others(const struct command_usage *usage)
{
	if (usage->partial || usage->foreign)
		return value_missing(VALUE_DENIED);
	return (struct value){ .state = usage->listing, .number = (int64_t)usage->others.n_items };
}
