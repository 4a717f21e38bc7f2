/* SPDX-License-Identifier: MIT */
#include "drivers/nvml/mig.h"

#include "drivers/nvml/memory.h"

#define INDEX_LIMIT 256

static bool is_partitioned(struct query *query)
{
	unsigned int mode = 0, pending = 0;
	const enum nvml_code code = NVML(nvmlDeviceGetMigMode, query->handle, &mode, &pending);

	return query_reason(query, code) == VALUE_OK && mode == NV_DEVICE_MIG_ENABLE;
}

size_t nvml_list_instances(struct query *query, struct mig_instance instances[PARTITION_LIMIT])
{
	unsigned int n_indexes = 0;
	size_t count = 0;

	if (!is_partitioned(query) ||
	    query_reason(query, NVML(nvmlDeviceGetMaxMigDeviceCount, query->handle, &n_indexes)) !=
		    VALUE_OK)
		return 0;

	for (unsigned int i = 0; i < MIN(n_indexes, INDEX_LIMIT) && count < PARTITION_LIMIT; i++) {
		struct mig_instance instance = { .number = (int)i };

		if (query_reason(query, NVML(nvmlDeviceGetMigDeviceHandleByIndex, query->handle, i,
					     &instance.handle)) != VALUE_OK)
			continue;
		if (NVML(nvmlDeviceGetGpuInstanceId, instance.handle, &instance.gpu_instance))
			instance.gpu_instance = NV_NO_INSTANCE;
		if (NVML(nvmlDeviceGetComputeInstanceId, instance.handle,
			 &instance.compute_instance))
			instance.compute_instance = NV_NO_INSTANCE;
		instances[count++] = instance;
	}
	return count;
}

/* One instance, and its place in the reading. */
struct partition {
	struct query *query;
	struct nvml_device *handle;
	int place;
};

/* Unlike reading_wants(), whether or not the whole GPU has its value already. */
static bool is_wanted(const struct partition *partition, enum gpu_field first, enum gpu_field last)
{
	return field_set_next(&partition->query->reading->wanted, first) <= last;
}

static void put(const struct partition *partition, enum gpu_field field, struct value value)
{
	reading_put_partition(partition->query->reading, partition->place, field, value);
}

static void read_text(const struct partition *partition, enum gpu_field field,
		      __typeof__(nvml_api.nvmlDeviceGetName) get)
{
	char text[NV_TEXT_SIZE + 1] = "";
	const enum nvml_code code =
		get ? get(partition->handle, text, NV_TEXT_SIZE) : NV_ERROR_FUNCTION_NOT_FOUND;

	put(partition, field,
	    code == NV_SUCCESS ? value_text(text) : query_failure(partition->query, code));
}

static void read_memory(const struct partition *partition)
{
	const struct memory_figures figures = nvml_get_memory(partition->query, partition->handle);

	put(partition, GPU_MEM_TOTAL, figures.total);
	put(partition, GPU_MEM_USED, figures.used);
	put(partition, GPU_MEM_FREE, figures.free);
	put(partition, GPU_MEM_RESERVED, figures.reserved);
}

/* What only smi shows of an instance. */
static void read_details(const struct partition *partition)
{
	const struct memory_figures bar1 = nvml_get_bar1(partition->query, partition->handle);
	struct nvml_attributes attributes = { 0 };
	unsigned long long errors = 0;
	enum nvml_code code;

	put(partition, GPU_BAR1_TOTAL, bar1.total);
	put(partition, GPU_BAR1_USED, bar1.used);
	if (NVML(nvmlDeviceGetAttributes_v2, partition->handle, &attributes) != NV_SUCCESS)
		return;
	put(partition, GPU_MIG_SMS, value_number(attributes.multiprocessors));
	put(partition, GPU_MIG_COPY, value_number(attributes.copy_engines));
	put(partition, GPU_MIG_ENCODERS, value_number(attributes.encoders));
	put(partition, GPU_MIG_DECODERS, value_number(attributes.decoders));
	put(partition, GPU_MIG_FLOW, value_number(attributes.flow_engines));
	put(partition, GPU_MIG_JPEG, value_number(attributes.jpeg_engines));

	/* The one error count that an instance has to itself. */
	code = NVML(nvmlDeviceGetMemoryErrorCounter, partition->handle,
		    NV_MEMORY_ERROR_TYPE_UNCORRECTED, NV_VOLATILE_ECC, NV_MEMORY_LOCATION_SRAM,
		    &errors);
	put(partition, GPU_ECC_UNCORRECTED_SRAM, query_value(partition->query, code, errors, 1));
}

static void read_instance(struct query *query, const struct mig_instance *instance)
{
	const struct partition partition = {
		.query = query,
		.handle = instance->handle,
		.place = reading_add_partition(query->reading, instance->number),
	};

	if (partition.place < 0)
		return;
	if (instance->gpu_instance != NV_NO_INSTANCE)
		put(&partition, GPU_MIG_GI, value_number(instance->gpu_instance));
	if (instance->compute_instance != NV_NO_INSTANCE)
		put(&partition, GPU_MIG_CI, value_number(instance->compute_instance));
	/* Wanted or not: the parent's would stand in for them, and name the wrong device. */
	read_text(&partition, GPU_UUID, nvml_api.nvmlDeviceGetUUID);
	read_text(&partition, GPU_NAME, nvml_api.nvmlDeviceGetName);
	if (is_wanted(&partition, GPU_MEM_USED, GPU_MEM_PERCENT))
		read_memory(&partition);
	if (is_wanted(&partition, GPU_ACTIVITY_SM, GPU_ACTIVITY_MEM) &&
	    instance->gpu_instance != NV_NO_INSTANCE)
		nvml_read_instance_activity(query, instance->gpu_instance, partition.place);
	if (is_wanted(&partition, GPU_MIG_SMS, GPU_MIG_JPEG))
		read_details(&partition);
}

void nvml_read_partitions(struct query *query)
{
	struct mig_instance instances[PARTITION_LIMIT];
	const size_t count = query_attach(query) ? nvml_list_instances(query, instances) : 0;

	for (size_t i = 0; i < count; i++)
		read_instance(query, &instances[i]);
	nvml_activity_prune(&query->kept->activity);
}
