/* SPDX-License-Identifier: MIT */
#include "model/gpu-id.h"

#include "model/gpu.h"
#include "util/alloc.h"
#include "util/text.h"

struct known_gpu {
	size_t id;
	char *pci; /* NULL until a row has one */
	char *uuid;
	int64_t index; /* the latest */
	int64_t partition; /* -1 for a whole GPU */
};

struct host_gpus {
	struct known_gpu *gpus;
	size_t n_gpus;
	size_t capacity;
};

/* An index may name another card after a reboot, so it is the last thing to go by. */
static bool is_same_gpu(const struct known_gpu *gpu, const struct value *row, size_t place)
{
	const bool by_pci = gpu->pci && value_ok(&row[GPU_PCI]);
	const bool by_uuid = gpu->uuid && value_ok(&row[GPU_UUID]);

	if (gpu->partition != value_number_or(&row[GPU_PARTITION], -1) ||
	    (by_pci && !text_equal(gpu->pci, row[GPU_PCI].text)) ||
	    (by_uuid && !text_equal(gpu->uuid, row[GPU_UUID].text)))
		return false;
	return by_pci || by_uuid || gpu->index == value_number_or(&row[GPU_INDEX], (int64_t)place);
}

static struct known_gpu *find_or_add(struct gpu_ids *ids, struct host_gpus *host,
				     const struct value *row, size_t place)
{
	/* A GPU is nearly always where it was in the first sample, so the search starts there. */
	for (size_t i = 0; i < host->n_gpus; i++) {
		struct known_gpu *gpu = &host->gpus[(place + i) % host->n_gpus];

		if (is_same_gpu(gpu, row, place))
			return gpu;
	}
	host->gpus = xreserve(host->gpus, &host->capacity, host->n_gpus + 1, sizeof(*host->gpus));
	host->gpus[host->n_gpus] = (struct known_gpu){
		.id = ids->count++,
		.partition = value_number_or(&row[GPU_PARTITION], -1),
	};
	return &host->gpus[host->n_gpus++];
}

void gpu_ids_assign(struct gpu_ids *ids, const struct table *gpus, int64_t segment)
{
	map_key_text(&ids->hosts, gpus->stamp.host);
	if (ids->by_segment)
		map_key_number(&ids->hosts, segment);

	struct host_gpus *host = map_get(&ids->hosts, sizeof(*host));

	ids->of_row = xreserve(ids->of_row, &ids->capacity, gpus->n_rows + 1, sizeof(*ids->of_row));
	for (size_t place = 0; place < gpus->n_rows; place++) {
		const struct value *row = table_row(gpus, place);
		struct known_gpu *gpu = find_or_add(ids, host, row, place);

		if (!gpu->pci && value_ok(&row[GPU_PCI]))
			gpu->pci = xstrdup(row[GPU_PCI].text);
		if (!gpu->uuid && value_ok(&row[GPU_UUID]))
			gpu->uuid = xstrdup(row[GPU_UUID].text);
		gpu->index = value_number_or(&row[GPU_INDEX], (int64_t)place);
		ids->of_row[place] = gpu->id;
	}
}

void gpu_ids_free(struct gpu_ids *ids)
{
	for (size_t i = 0; i < ids->hosts.n_items; i++) {
		struct host_gpus *host = ids->hosts.items[i];

		for (size_t j = 0; j < host->n_gpus; j++) {
			free(host->gpus[j].pci);
			free(host->gpus[j].uuid);
		}
		free(host->gpus);
	}
	map_free(&ids->hosts);
	free(ids->of_row);
}

int gpu_row_of_client(const struct table *gpus, const struct value *client)
{
	int whole = -1;

	for (size_t place = 0; place < gpus->n_rows; place++) {
		const struct value *gpu = table_row(gpus, place);

		if (!value_same_number(&gpu[GPU_INDEX], &client[GPU_INDEX]))
			continue;
		if (value_same_number(&gpu[GPU_PARTITION], &client[GPU_PARTITION]))
			return (int)place;
		if (!value_ok(&gpu[GPU_PARTITION]))
			whole = (int)place;
	}
	return whole;
}
