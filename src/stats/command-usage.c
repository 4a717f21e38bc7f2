/* SPDX-License-Identifier: MIT */
#include "stats/command-usage.h"

#include "model/gpu-id.h"
#include "model/gpu.h"

struct gpu_usage {
	struct map others;
	enum value_state listing; /* VALUE_OK once the GPU's clients have been listed */
	bool partial; /* some processes were hidden */
};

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

static void note_listing(struct gpu_usage *usage, enum value_state count)
{
	usage->partial |= count == VALUE_DENIED;
	if (usage->listing != VALUE_OK)
		usage->listing = count == VALUE_DENIED ? VALUE_OK : count;
}

static void fill_gpu(struct gpu_usage *usage, struct sample *sample, size_t place)
{
	struct value *gpu = table_row(&sample->gpus, place);
	struct value mem = value_number(0), sysmem = value_number(0);
	bool used = false, foreign = false;

	note_listing(usage, gpu[GPU_CLIENTS].state);
	for (size_t row = 0; row < sample->clients.n_rows; row++) {
		const struct value *client = table_row(&sample->clients, row);

		if (!is_on(sample, client, place))
			continue;
		/* A pid that means nothing here may be the command's. */
		if (value_is_set(&client[CLIENT_FOREIGN])) {
			usage->partial = foreign = true;
		} else if (value_is_set(&client[CLIENT_CHOSEN])) {
			value_add(&mem, &client[CLIENT_MEM_USED]);
			value_add(&sysmem, &client[CLIENT_SYSMEM_USED]);
			used = true;
		} else {
			map_key_number(&usage->others, client[CLIENT_PID].number);
			map_get(&usage->others, 1);
		}
	}

	const enum value_state absence = usage->listing == VALUE_OK ? VALUE_IDLE : usage->listing;
	if (!used)
		mem = sysmem = value_missing(foreign ? VALUE_DENIED : absence);
	gpu[GPU_CMD_MEM] = mem;
	gpu[GPU_CMD_SYSMEM] = sysmem;
	gpu[GPU_CMD_OTHERS] =
		(struct value){ .state = usage->partial ? VALUE_DENIED : usage->listing,
				.number = (int64_t)usage->others.n_items };
}

void command_usage_fill(struct command_usage *usage, struct sample *sample)
{
	for (size_t place = 0; place < sample->gpus.n_rows; place++) {
		const struct value *gpu = table_row(&sample->gpus, place);

		map_key_number(&usage->gpus, value_number_or(&gpu[GPU_INDEX], -1));
		map_key_number(&usage->gpus, value_number_or(&gpu[GPU_PARTITION], -1));
		fill_gpu(map_get(&usage->gpus, sizeof(struct gpu_usage)), sample, place);
	}
}

void command_usage_free(struct command_usage *usage)
{
	for (size_t i = 0; i < usage->gpus.n_items; i++)
		map_free(&((struct gpu_usage *)usage->gpus.items[i])->others);
	map_free(&usage->gpus);
}

/* A size says most; then that the command's size is not known; then that it was not there. */
static int rank(const struct value *memory)
{
	static const int ranks[VALUE_STATE_COUNT] = {
		[VALUE_OK] = 3,	     [VALUE_UNSUPPORTED] = 2, [VALUE_DENIED] = 2,
		[VALUE_INVALID] = 2, [VALUE_IDLE] = 1,
	};

	return ranks[memory->state];
}

void usage_peaks_add(struct usage_peaks *peaks, const struct value *row)
{
	for (size_t id = GPU_CMD_MEM; id <= GPU_CMD_OTHERS; id++) {
		struct value *peak = &peaks->values[id - GPU_CMD_MEM];

		if (value_ok(peak) && value_ok(&row[id]))
			*peak = value_max(*peak, row[id]);
		else if (!peaks->started || id == GPU_CMD_OTHERS || rank(&row[id]) > rank(peak))
			*peak = row[id];
	}
	peaks->started = true;
}

struct value usage_peak(const struct usage_peaks *peaks, size_t id)
{
	const struct value peak = peaks->values[id - GPU_CMD_MEM];

	return peak.state == VALUE_IDLE && id != GPU_CMD_OTHERS ? value_number(0) : peak;
}
