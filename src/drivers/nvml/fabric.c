/* SPDX-License-Identifier: MIT */
/* The NVSwitch fabric, which GPUs join from Hopper on. Its details are in nvidia-smi's words. */
#include "drivers/nvml/query.h"
#include "util/text.h"

#define SOURCE "nvmlDeviceGetGpuFabricInfoV"
#define WORD_LIMIT 9

/* Asks for the newest form that the driver has. What an older form lacks stays 0, for unknown. */
static enum nvml_code ask(const struct query *query, struct nvml_fabric *fabric)
{
	static const unsigned int versions[] = { NV_VERSION(struct nvml_fabric, 3), NV_FABRIC_V2 };
	struct nvml_old_fabric old;
	enum nvml_code code;

	for (size_t i = 0; i < ARRAY_SIZE(versions); i++) {
		/* A snapshot files the answer under these bytes, padding included. */
		memset(fabric, 0, sizeof(*fabric));
		fabric->version = versions[i];
		code = NVML(nvmlDeviceGetGpuFabricInfoV, query->handle, fabric);
		if (code != NV_ERROR_ARGUMENT_VERSION_MISMATCH)
			break;
	}
	if (code == NV_ERROR_FUNCTION_NOT_FOUND) {
		memset(&old, 0, sizeof(old));
		code = NVML(nvmlDeviceGetGpuFabricInfo, query->handle, &old);
		memcpy(fabric->cluster, old.cluster, sizeof(old.cluster));
		fabric->status = old.status;
		fabric->clique = old.clique;
		fabric->state = old.state;
	}
	if (code == NV_SUCCESS && fabric->state == NV_GPU_FABRIC_STATE_NOT_SUPPORTED)
		return NV_ERROR_NOT_SUPPORTED;
	return code;
}

bool nvml_has_fabric(const struct query *query)
{
	struct nvml_fabric fabric;

	return ask(query, &fabric) == NV_SUCCESS;
}

static void put_word(struct query *query, enum gpu_field field, unsigned int number,
		     const char *const words[WORD_LIMIT])
{
	if (number)
		reading_set_text(query->reading, field,
				 number < WORD_LIMIT && words[number] ? words[number] : "Unknown",
				 SOURCE);
}

#define PUT_WORD(field, number, ...) \
	put_word(query, GPU_FABRIC_##field, number, (const char *[WORD_LIMIT]){ NULL, __VA_ARGS__ })
#define HEALTH(name, mask) (fabric->health >> NV_GPU_FABRIC_HEALTH_MASK_SHIFT_##name & (mask))

static void put_details(struct query *query, const struct nvml_fabric *fabric)
{
	AUTO(buffer_free) struct buffer uuid = { 0 };

	for (size_t i = 0; i < sizeof(fabric->cluster); i++)
		buffer_printf(&uuid, i == 4 || i == 6 || i == 8 || i == 10 ? "-%02x" : "%02x",
			      fabric->cluster[i]);
	reading_set_text(query->reading, GPU_FABRIC_CLUSTER, uuid.data, SOURCE);
	reading_set_text(query->reading, GPU_FABRIC_STATUS, nvml_code_text(fabric->status), SOURCE);
	reading_set(query->reading, GPU_FABRIC_CLIQUE, fabric->clique, SOURCE);
	PUT_WORD(SUMMARY, fabric->summary, "Healthy", "Unhealthy", "Limited Capacity");
	PUT_WORD(BANDWIDTH, HEALTH(DEGRADED_BW, 0x3), "Degraded", "Full");
	PUT_WORD(REROUTING, HEALTH(ROUTE_RECOVERY, 0x3), "True", "False");
	PUT_WORD(BAD_ROUTE, HEALTH(ROUTE_UNHEALTHY, 0x3), "True", "False");
	PUT_WORD(TIMEOUT, HEALTH(ACCESS_TIMEOUT_RECOVERY, 0x3), "True", "False");
	PUT_WORD(PARTITION, HEALTH(PARTITION_ASSIGNED, 0x3), "True", "False");
	PUT_WORD(CONFIGURATION, HEALTH(INCORRECT_CONFIGURATION, 0xf), "None",
		 "Incorrect SystemGuid", "Incorrect Chassis Serial Number", "No Partition",
		 "Insufficient Nvlinks", "Incompatible GPU Firmware", "Invalid Location",
		 "GPU State Invalid");
}

void nvml_read_fabric(struct query *query)
{
	bool wanted = query_wants(query, GPU_FABRIC);
	struct nvml_fabric fabric;

	for (enum gpu_field field = GPU_FABRIC_STATE; field <= GPU_FABRIC_PARTITION; field++)
		wanted |= query_wants(query, field);
	if (!wanted)
		return;

	const enum nvml_code code = ask(query, &fabric);
	if (code != NV_SUCCESS) {
		query_put_text(query, GPU_FABRIC, code, "", SOURCE);
		for (enum gpu_field field = GPU_FABRIC_STATE; field <= GPU_FABRIC_PARTITION;
		     field++)
			query_put_text(query, field, code, "", SOURCE);
		return;
	}
	PUT_WORD(STATE, fabric.state, "Not Started", "In Progress", "Completed");
	if (fabric.state < NV_GPU_FABRIC_STATE_COMPLETED) {
		reading_set_text(query->reading, GPU_FABRIC, "starting", SOURCE);
	} else if (fabric.state > NV_GPU_FABRIC_STATE_COMPLETED) {
		reading_fail(query->reading, GPU_FABRIC, VALUE_INVALID, SOURCE);
	} else {
		const bool failed = fabric.status != NV_SUCCESS ||
				    fabric.summary == NV_GPU_FABRIC_HEALTH_SUMMARY_UNHEALTHY;

		reading_set_text(query->reading, GPU_FABRIC, failed ? "failed" : "ready", SOURCE);
		put_details(query, &fabric);
	}
}
