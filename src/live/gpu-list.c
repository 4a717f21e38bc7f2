/* SPDX-License-Identifier: MIT */
#include "live/gpu-list.h"

#include "drivers/driver.h"
#include "linux/discover.h"
#include "util/alloc.h"
#include "util/message.h"
#include "util/text.h"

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

		/* Only NVML ever showed its driver. */
		if (seen && !seen->driver[0] && member->gpu.nvml_index >= 0 && member->present)
			continue;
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

static bool is_nvidia(const struct member *member)
{
	return driver_for(&member->gpu) == &nvml_driver;
}

size_t roster_count_nvidia(const struct roster *roster)
{
	size_t count = 0;

	for (size_t i = 0; i < roster->n_members; i++)
		count += is_nvidia(&roster->members[i]);
	return count;
}

static struct member *find_unbound_nvidia(const struct roster *roster)
{
	for (size_t i = 0; i < roster->n_members; i++) {
		const struct gpu *gpu = &roster->members[i].gpu;

		if (gpu->vendor_id == VENDOR_NVIDIA && !gpu->driver[0])
			return &roster->members[i];
	}
	return NULL;
}

static void add_foreign(struct roster *roster, const struct gpu *gpu)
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

	struct member *known = own.on_pci ? find_member(roster, &own) : find_unbound_nvidia(roster);
	if (!known && roster->n_members < GPU_LIMIT)
		add_member(roster, &own);
	/* A sandbox can show the device and hide its driver. */
	if (known && !known->gpu.driver[0]) {
		text_copy(known->gpu.driver, sizeof(known->gpu.driver), own.driver);
		known->gpu.nvml_index = own.nvml_index;
		known->generation++;
	}
}

/* A lost GPU gives no address. It keeps its place in NVML's order, and so the rest keep theirs. */
static void sort_members(struct member *members, size_t n_members)
{
	/* A member starts with its GPU. */
	qsort(members, n_members, sizeof(*members), gpu_compare);
	for (size_t i = 0; i < n_members; i++) {
		const struct member member = members[i];
		size_t place = 0;

		if (member.gpu.on_pci || member.gpu.nvml_index < 0)
			continue;
		while (place < i && members[place].gpu.nvml_index < member.gpu.nvml_index)
			place++;
		memmove(members + place + 1, members + place, (i - place) * sizeof(*members));
		members[place] = member;
	}
}

void roster_add_foreign(struct roster *roster, struct gpu *gpus, size_t n_gpus)
{
	const size_t first = roster_count_nvidia(roster) ? roster->n_members : 0;
	size_t n_unmatched = 0;

	for (size_t i = 0; i < roster->n_members; i++)
		n_unmatched += is_nvidia(&roster->members[i]) &&
			       !gpu_find(gpus, n_gpus, &roster->members[i].gpu);
	for (size_t i = 0; i < n_gpus; i++)
		if (gpus[i].on_pci)
			add_foreign(roster, &gpus[i]);
	/* One with no address is taken for a member that NVML did not name. */
	for (size_t i = 0, n_nameless = 0; i < n_gpus; i++)
		if (!gpus[i].on_pci && ++n_nameless > n_unmatched)
			add_foreign(roster, &gpus[i]);
	if (roster->n_members > first)
		sort_members(roster->members + first, roster->n_members - first);
}

void roster_free(struct roster *roster)
{
	free(roster->members);
	*roster = (struct roster){ 0 };
}
