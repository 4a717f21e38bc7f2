/* SPDX-License-Identifier: MIT */
#include "stats/command-usage.h"

#include "history/history.h"

void share_needs(struct field_set *fields)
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

static void note_view(struct share *share, enum value_state count)
{
	share->partial |= count == VALUE_DENIED;
	if (share->view != VALUE_OK)
		share->view = count == VALUE_DENIED ? VALUE_OK : count;
}

void share_add(struct share *share, const struct sample *sample, size_t place)
{
	struct value mem = value_number(0), sysmem = value_number(0);
	bool used = false;

	note_view(share, table_row(&sample->gpus, place)[GPU_CLIENTS].state);
	for (size_t row = 0; row < sample->clients.n_rows; row++) {
		const struct value *client = table_row(&sample->clients, row);

		if (!is_on(sample, client, place))
			continue;
		if (is_set(&client[CLIENT_FOREIGN])) {
			share->foreign = true;
		} else if (is_set(&client[CLIENT_CHOSEN])) {
			add_memory(&mem, &client[CLIENT_MEM_USED]);
			add_memory(&sysmem, &client[CLIENT_SYSMEM_USED]);
			used = true;
		} else {
			catalog_key_number(&share->others, client[CLIENT_PID].number);
			catalog_get(&share->others, 1);
		}
	}
	if (used) {
		gauge_add(&share->mem, &mem, 1, false);
		gauge_add(&share->sysmem, &sysmem, 1, false);
		share->used = true;
	}
}

void share_free(struct share *share)
{
	catalog_free(&share->others);
}

struct value share_peak(const struct share *share, const struct gauge *memory)
{
	if (share->used)
		return gauge_max(memory);
	if (share->foreign)
		return value_missing(VALUE_DENIED);
	return (struct value){ .state = share->view, .number = 0 };
}

struct value share_others(const struct share *share)
{
	if (share->partial || share->foreign)
		return value_missing(VALUE_DENIED);
	return (struct value){ .state = share->view, .number = (int64_t)share->others.n_items };
}
