/* SPDX-License-Identifier: MIT */
#include "collect/roster.h"

#include "collect/discover.h"
#include "sys/alloc.h"
#include "sys/message.h"
#include "sys/text.h"

static struct member *find_member(const struct roster *roster, const struct gpu *gpu)
{
	for (size_t i = 0; i < roster->n_members; i++)
		if (gpu_is_same(&roster->members[i].gpu, gpu))
			return &roster->members[i];
	return NULL;
}

static struct member *add_member(struct roster *roster, const struct gpu *gpu)
{
	roster->members = xreserve(roster->members, &roster->capacity, roster->n_members + 1,
				   sizeof(*roster->members));
	roster->members[roster->n_members] = (struct member){ .gpu = *gpu, .present = true };
	return &roster->members[roster->n_members++];
}

static bool is_unchanged(const struct gpu *a, const struct gpu *b)
{
	return text_equal(a->path, b->path) && text_equal(a->driver, b->driver) &&
	       a->card == b->card && a->render == b->render && a->accel == b->accel;
}

/* SEEN is what sysfs shows of the member now, or NULL. Returns whether that is news. */
static bool update_member(struct member *member, const struct gpu *seen)
{
	/* One that has lost its driver, or was handed to a virtual machine, is gone for us. */
	const bool present = seen && (text_equal(seen->driver, member->gpu.driver) ||
				      (seen->driver[0] && !strstr(seen->driver, "vfio")) ||
				      !member->gpu.driver[0]);

	if (present == member->present && (!present || is_unchanged(&member->gpu, seen)))
		return false;
	member->present = present;
	member->settling = present;
	if (present) {
		member->gpu = *seen;
		member->generation++;
	}
	return true;
}

bool roster_discover(struct roster *roster)
{
	const size_t n_known = roster->n_members;
	size_t n_gpus;
	AUTO(freep) struct gpu *gpus = discover_gpus(&n_gpus);
	bool changed = false;

	if (!roster->was_discovered && n_gpus > GPU_LIMIT)
		die(STATUS_IO, "found %zu GPUs, and the limit is 1,024", n_gpus);

	for (size_t i = 0; i < n_known; i++) {
		struct member *member = &roster->members[i];
		const struct gpu *seen = gpu_find(gpus, n_gpus, &member->gpu);

		if (seen || member->gpu.path[0])
			changed |= update_member(member, seen);
	}
	for (size_t i = 0; i < n_gpus; i++) {
		if (n_known && find_member(roster, &gpus[i]))
			continue;
		if (roster->n_members == GPU_LIMIT) {
			message_once("a new GPU is left out, since the limit is 1,024");
			break;
		}
		add_member(roster, &gpus[i])->settling = roster->was_discovered;
		changed = true;
	}
	roster->was_discovered = true;
	return changed;
}

void roster_add_foreign(struct roster *roster, const struct gpu *gpu)
{
	struct gpu own = GPU_UNKNOWN;

	/* It comes from a helper, so only its numbers are taken. */
	text_copy(own.driver, sizeof(own.driver), "nvidia");
	text_copy(own.vendor, sizeof(own.vendor), "nvidia");
	own.on_pci = gpu->on_pci;
	own.address = gpu->address;
	own.vendor_id = VENDOR_NVIDIA;
	own.device_id = gpu->device_id;
	own.nvml_index = gpu->nvml_index;

	struct member *known = find_member(roster, &own);
	if (known) {
		/* A sandbox can show the device and hide its driver. */
		if (!known->gpu.driver[0])
			text_copy(known->gpu.driver, sizeof(known->gpu.driver), own.driver);
		return;
	}
	if (roster->n_members == GPU_LIMIT)
		return;
	add_member(roster, &own);
	/* A member starts with its GPU. */
	qsort(roster->members, roster->n_members, sizeof(*roster->members), gpu_compare);
}

void roster_free(struct roster *roster)
{
	free(roster->members);
	*roster = (struct roster){ 0 };
}
