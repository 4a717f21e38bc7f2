/* SPDX-License-Identifier: MIT */
#include "live/clients/gpu-clients.h"

#include "linux/sysroot.h"
#include "live/clients/load.h"
#include "util/alloc.h"
#include "util/text.h"

#define ENGINES_BASIC (ENGINE_RENDER | ENGINE_COMPUTE | ENGINE_COPY)
#define ENGINES_INTEL (ENGINES_BASIC | ENGINE_CODEC | ENGINE_ENHANCE)

static void learn_engines(struct gpu_clients *site, const struct gpu *gpu)
{
	static const struct {
		char driver[12];
		uint8_t engines;
	} known[] = {
		{ "amdgpu", ENGINES_BASIC | ENGINE_DECODE | ENGINE_ENCODE | ENGINE_ENHANCE },
		{ "i915", ENGINES_INTEL },
		{ "xe", ENGINES_INTEL },
		{ "v3d", ENGINES_BASIC },
		{ "panfrost", ENGINE_RENDER },
		{ "panthor", ENGINE_RENDER },
		{ "msm", ENGINE_RENDER },
		{ "msm_dpu", ENGINE_RENDER },
		{ "adreno", ENGINE_RENDER },
		{ "amdxdna", ENGINE_COMPUTE },
		{ "nvidia", 0 },
		{ "nouveau", 0 },
		{ "radeon", 0 },
		{ "intel_vpu", 0 },
		{ "asahi", 0 },
		{ "virtio_gpu", 0 },
		{ "virtio-pci", 0 },
		{ "vmwgfx", 0 },
	};

	site->engines_certain = true;
	if (site->nvidia ||
	    (gpu->render < 0 && gpu->accel < 0 && (gpu->card < 0 || gpu->display_only)))
		return;
	for (size_t i = 0; i < ARRAY_SIZE(known); i++) {
		if (text_equal(gpu->driver, known[i].driver)) {
			site->engines = known[i].engines;
			return;
		}
	}
	site->engines_certain = false;
	site->engines = ENGINES_ALL;
}

static void learn_driver(struct gpu_clients *site, const struct entry *entry)
{
	const struct gpu *gpu = &entry->gpu;

	*site = (struct gpu_clients){
		.generation = entry->generation,
		.nvidia = text_equal(gpu->driver, "nvidia") || gpu->nvml_index >= 0,
		.amdgpu = text_equal(gpu->driver, "amdgpu"),
		.fdinfo_wakes = text_equal(gpu->driver, "xe"),
		.minor = -1,
	};
	learn_engines(site, gpu);
}

static enum value_state readability(const struct gpu_clients *site)
{
	const struct entry *entry = site->entry;

	if (!entry->present || entry->state == GPU_IS_LOST)
		return VALUE_LOST;
	/* Its fdinfo takes the same locks, and would cost a second deadline. */
	if (entry->state == GPU_IS_TIMEOUT)
		return VALUE_TIMEOUT;
	if (!site->nvidia && !site->fdinfo_wakes)
		return VALUE_OK;
	if (entry->state == GPU_IS_ASLEEP)
		return VALUE_ASLEEP;
	if (entry->left_alone)
		return VALUE_IDLE;
	return site->nvidia ? VALUE_UNSUPPORTED : VALUE_OK;
}

void gpu_clients_list_update(struct gpu_clients_list *sites, const struct gpu_list *gpu_list)
{
	sites->list = xreserve(sites->list, &sites->capacity, gpu_list->n_entries + 1,
			       sizeof(struct gpu_clients));
	for (size_t i = 0; i < gpu_list->n_entries; i++) {
		const struct entry *entry = &gpu_list->entries[i];
		struct gpu_clients *site = &sites->list[i];

		if (i >= sites->count || site->generation != entry->generation) {
			learn_driver(site, entry);
			sites->epoch++;
		}
		site->entry = entry;
		site->scanned = false;
		site->readable = readability(site);
		site->vendor_list = NULL;
	}
	sites->count = gpu_list->n_entries;
}

void gpu_clients_list_free(struct gpu_clients_list *sites)
{
	free(sites->list);
}

void gpu_clients_take_reading(struct gpu_clients *site)
{
	const struct reading *reading = site->entry->reading;

	if (!site->nvidia || site->readable != VALUE_UNSUPPORTED || !reading)
		return;
	site->vendor_list = reading;
	site->readable = reading->processes_state;
	if (reading->cells[GPU_MINOR].state == VALUE_OK)
		site->minor = reading->cells[GPU_MINOR].number;
}

bool gpu_clients_is_listed(const struct gpu_clients *site)
{
	return site->nvidia && site->readable == VALUE_OK;
}

struct scan_gpu gpu_clients_target(const struct gpu_clients *site, bool wake)
{
	const struct gpu *gpu = &site->entry->gpu;
	struct scan_gpu target = { DEPTH_NONE, gpu->address, gpu->card, gpu->render, gpu->accel };

	/* Another GPU may have the nodes of one that is gone. */
	if (!site->entry->present)
		return (struct scan_gpu){ .card = -1, .render = -1, .accel = -1 };
	if (!site->scanned || gpu_clients_is_listed(site))
		return target;
	if (site->nvidia || site->readable != VALUE_OK)
		target.depth = DEPTH_PROCESSES;
	else
		target.depth = site->fdinfo_wakes && !wake ? DEPTH_FDINFO_IF_AWAKE : DEPTH_FDINFO;
	return target;
}

/* From VCN 4 one ring decodes and encodes, and fdinfo calls it enc. These files wake nothing. */
static bool has_shared_video_ring(struct gpu_clients *site)
{
	int64_t version;

	if (site->video_ring == RING_UNKNOWN) {
		const char *path =
			PATHF("%s/ip_discovery/die/0/UVD/0/major", site->entry->gpu.path);

		site->video_ring = sysroot_read_int(path, &version) == 0 && version >= 4
					   ? RING_SHARED
					   : RING_SEPARATE;
	}
	return site->video_ring == RING_SHARED;
}

unsigned int gpu_clients_load_classes(struct gpu_clients *site, enum gpu_field field)
{
	if (site->amdgpu && (field == GPU_UTIL_DECODE || field == GPU_UTIL_ENCODE) &&
	    has_shared_video_ring(site))
		return 0;
	return load_classes(field);
}
