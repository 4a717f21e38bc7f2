/* SPDX-License-Identifier: MIT */
#include "stats/command-usage.h"

#include "history/history.h"

void command_usage_needs(struct field_set *fields)
{
	static const size_t ids[] = { GPU_CLIENTS,    CLIENT_PID,      CLIENT_CHOSEN,
				      CLIENT_FOREIGN, CLIENT_MEM_USED, CLIENT_SYSMEM_USED };

	for (size_t i = 0; i < ARRAY_SIZE(ids); i++)
		field_set_add(fields, ids[i]);
}

static bool is_set(const struct value *flag)
{
	return value_ok(flag) && flag->number != 0;
}

static void add_memory(struct value *sum, const struct value *memory)
{
	if (!value_ok(memory))
		*sum = *memory;
	else if (value_ok(sum))
		sum->number += memory->number;
}

static bool is_on(const struct sample *sample, const struct value *client, size_t place)
{
	const struct value *gpu = table_row(&sample->gpus, place);

	/* A whole GPU has the clients of its partitions too. */
	if (!value_ok(&gpu[GPU_PARTITION]))
		return gpu[GPU_INDEX].number == client[GPU_INDEX].number;
	return history_gpu_of(sample, client) == (int)place;
}

static void note_view(struct command_usage *usage, enum value_state count)
{
	usage->partial |= count == VALUE_DENIED;
	if (usage->view != VALUE_OK)
		usage->view = count == VALUE_DENIED ? VALUE_OK : count;
}

void command_usage_add(struct command_usage *usage, const struct sample *sample, size_t place)
{
	struct value mem = value_number(0), sysmem = value_number(0);
	bool used = false;

	note_view(usage, table_row(&sample->gpus, place)[GPU_CLIENTS].state);
	for (size_t row = 0; row < sample->clients.n_rows; row++) {
		const struct value *client = table_row(&sample->clients, row);

		if (!is_on(sample, client, place))
			continue;
		if (is_set(&client[CLIENT_FOREIGN])) {
			usage->foreign = true;
		} else if (is_set(&client[CLIENT_CHOSEN])) {
			add_memory(&mem, &client[CLIENT_MEM_USED]);
			add_memory(&sysmem, &client[CLIENT_SYSMEM_USED]);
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
	return (struct value){ .state = usage->view, .number = 0 };
}

struct value command_usage_others(const struct command_usage *usage)
{
	if (usage->partial || usage->foreign)
		return value_missing(VALUE_DENIED);
	return (struct value){ .state = usage->view, .number = (int64_t)usage->others.n_items };
}
