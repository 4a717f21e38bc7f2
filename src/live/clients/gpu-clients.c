/* SPDX-License-Identifier: MIT */
#include "live/clients/gpu-clients.h"

#include "live/clients/load.h"
#include "util/alloc.h"
#include "util/text.h"

#define ENGINES_BASIC (ENGINE_RENDER | ENGINE_COMPUTE | ENGINE_COPY)
#define ENGINES_INTEL (ENGINES_BASIC | ENGINE_CODEC | ENGINE_ENHANCE)

static void learn_engines(struct site *site, const struct gpu *gpu)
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

static void learn_driver(struct site *site, const struct member *member)
{
	const struct gpu *gpu = &member->gpu;

	*site = (struct site){
		.generation = member->generation,
		.nvidia = text_equal(gpu->driver, "nvidia") || gpu->nvml_index >= 0,
		.amdgpu = text_equal(gpu->driver, "amdgpu"),
		.fdinfo_wakes = text_equal(gpu->driver, "xe"),
		.minor = -1,
	};
	learn_engines(site, gpu);
}

static enum value_state readability(const struct site *site)
{
	const struct member *member = site->member;

	if (!member->present || member->state == GPU_IS_LOST)
		return VALUE_LOST;
	/* Its fdinfo takes the same locks, and would cost a second deadline. */
	if (member->state == GPU_IS_TIMEOUT)
		return VALUE_TIMEOUT;
	if (!site->nvidia && !site->fdinfo_wakes)
		return VALUE_OK;
	if (member->state == GPU_IS_ASLEEP)
		return VALUE_ASLEEP;
	if (member->resting)
		return VALUE_IDLE;
	return site->nvidia ? VALUE_UNSUPPORTED : VALUE_OK;
}

void sites_update(struct sites *sites, const struct roster *roster)
{
	sites->list =
		xreserve(sites->list, &sites->capacity, roster->n_members + 1, sizeof(struct site));
	for (size_t i = 0; i < roster->n_members; i++) {
		const struct member *member = &roster->members[i];
		struct site *site = &sites->list[i];

		if (i >= sites->count || site->generation != member->generation) {
			learn_driver(site, member);
			sites->epoch++;
		}
		site->member = member;
		site->surveyed = false;
		site->readable = readability(site);
		site->vendor_list = NULL;
	}
	sites->count = roster->n_members;
}

void sites_free(struct sites *sites)
{
	free(sites->list);
}

void site_take_reading(struct site *site)
{
	const struct reading *reading = site->member->reading;

	if (!site->nvidia || site->readable != VALUE_UNSUPPORTED || !reading)
		return;
	site->vendor_list = reading;
	site->readable = reading->processes_state;
	if (reading->cells[GPU_MINOR].state == VALUE_OK)
		site->minor = reading->cells[GPU_MINOR].number;
}

bool site_is_listed(const struct site *site)
{
	return site->nvidia && site->readable == VALUE_OK;
}

struct target site_target(const struct site *site, bool wake)
{
	const struct gpu *gpu = &site->member->gpu;
	struct target target = { INTEREST_NONE, gpu->address, gpu->card, gpu->render, gpu->accel };

	/* Another GPU may have the nodes of one that is gone. */
	if (!site->member->present)
		return (struct target){ .card = -1, .render = -1, .accel = -1 };
	if (!site->surveyed || site_is_listed(site))
		return target;
	if (site->nvidia || site->readable != VALUE_OK)
		target.interest = INTEREST_HOLDERS;
	else
		target.interest =
			site->fdinfo_wakes && !wake ? INTEREST_FDINFO_IF_AWAKE : INTEREST_FDINFO;
	return target;
}

/* From VCN 4 one ring decodes and encodes, and fdinfo calls it enc. These files wake nothing. */
static bool has_shared_video_ring(struct site *site)
{
	int64_t version;

	if (site->video_ring == RING_UNKNOWN) {
		const char *path =
			PATHF("%s/ip_discovery/die/0/UVD/0/major", site->member->gpu.path);

		site->video_ring = sysroot_read_int(path, &version) == 0 && version >= 4
					   ? RING_SHARED
					   : RING_SEPARATE;
	}
	return site->video_ring == RING_SHARED;
}

unsigned int site_load_classes(struct site *site, enum gpu_field field)
{
	if (site->amdgpu && (field == GPU_UTIL_DECODE || field == GPU_UTIL_ENCODE) &&
	    has_shared_video_ring(site))
		return 0;
	return load_classes(field);
}
