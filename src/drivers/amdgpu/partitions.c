/* SPDX-License-Identifier: MIT */
/* The compute partitions of an MI300: KFD says what they are, and gpu_metrics what they do. */
#include "drivers/amdgpu/amdgpu.h"

/* Older kernels give every partition the id of the GPU, which then names none of them. */
static bool has_own_id(struct device *device, const struct amd_nodes *nodes,
		       const struct kfd_node *node)
{
	const char *text;

	for (const struct kfd_node *other = nodes->at; other < nodes->at + nodes->count; other++)
		if (other != node && other->unique_id == node->unique_id)
			return false;
	if (nodes->count == 1 && device_read_text(device, "unique_id", &text) == 0 &&
	    strtoull(text, NULL, 16) == node->unique_id)
		return false;
	return node->unique_id != 0;
}

/* The used_memory file that AMD's own build of the driver gives a partition is the whole GPU's. */
static void put_memory(struct device *device, struct reading *reading, int place,
		       const struct kfd_node *node)
{
	const bool system = amd_family(&device->gpu) == AMD_MI300A;
	const enum gpu_field used = system ? GPU_SYSMEM_USED : GPU_MEM_USED;

	if (node->memory)
		reading_put_partition(reading, place, system ? GPU_SYSMEM_TOTAL : GPU_MEM_TOTAL,
				      value_number(node->memory));

	const int64_t bytes = kfd_memory_allocated(node);
	reading_put_partition(reading, place, used,
			      bytes < 0 ? value_missing(device_reason((int)bytes))
					: value_number(bytes));
}

static void describe(struct device *device, struct reading *reading, int place,
		     const struct amd_nodes *nodes, const struct kfd_node *node)
{
	char word[AMD_WORD_SIZE];

	reading_put_partition(reading, place, GPU_UUID,
			      has_own_id(device, nodes, node)
				      ? value_text(amd_format_uuid(word, node->unique_id))
				      : value_missing(VALUE_UNSUPPORTED));
	if (node->render >= 0)
		reading_put_partition(reading, place, GPU_RENDER,
				      value_text(PATHF("renderD%d", node->render)));
	put_memory(device, reading, place, node);
}

static void measure(struct reading *reading, int place, const struct kfd_node *node,
		    const struct metrics *metrics)
{
	/* Partitions are equal shares of the dies, in order. */
	const struct metric_range dies = { (size_t)node->partition * node->n_dies, node->n_dies };
	const struct metric_range block = metrics_block(metrics, METRIC_BUSY_DIE, node->partition);

	reading_put_partition(reading, place, GPU_UTIL,
			      metrics_mean(metrics, METRIC_BUSY_DIE, block.count ? block : dies));
	reading_put_partition(reading, place, GPU_UTIL_VIDEO,
			      amd_video_load(metrics, node->partition));
	reading_put_partition(reading, place, GPU_FREQ,
			      metrics_mean(metrics, METRIC_CLOCK_GFX, dies));
}

void amd_read_partitions(struct device *device, struct reading *reading)
{
	const struct field_set *wanted = &reading->wanted;
	struct metrics metrics;
	struct amd_nodes nodes;

	if (!(reading->extras & WANT_PARTITIONS))
		return;
	amd_find_nodes(device, &nodes);
	if (nodes.count == 0 || nodes.at[0].partition < 0)
		return;

	const bool measured = (field_set_has(wanted, GPU_UTIL) || field_set_has(wanted, GPU_FREQ) ||
			       field_set_has(wanted, GPU_UTIL_VIDEO)) &&
			      amd_load_metrics(device, &metrics) == VALUE_OK;
	for (const struct kfd_node *node = nodes.at; node < nodes.at + nodes.count; node++) {
		const int place = reading_add_partition(reading, node->partition);

		describe(device, reading, place, &nodes, node);
		if (measured)
			measure(reading, place, node, &metrics);
	}
}
