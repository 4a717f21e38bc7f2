/* SPDX-License-Identifier: MIT */
#include "live/gpu-list.h"

#include "drivers/driver.h"
#include "linux/discover.h"
#include "util/alloc.h"
#include "util/message.h"
#include "util/text.h"

static struct entry *find_entry(const struct gpu_list *gpu_list, const struct gpu *gpu)
{
	for (size_t i = 0; i < gpu_list->n_entries; i++)
		if (gpu_is_same(&gpu_list->entries[i].gpu, gpu))
			return &gpu_list->entries[i];
	return NULL;
}

static struct entry *add_entry(struct gpu_list *gpu_list, const struct gpu *gpu)
{
	gpu_list->entries = xreserve(gpu_list->entries, &gpu_list->capacity,
				     gpu_list->n_entries + 1, sizeof(*gpu_list->entries));
	gpu_list->entries[gpu_list->n_entries] = (struct entry){ .gpu = *gpu, .present = true };
	return &gpu_list->entries[gpu_list->n_entries++];
}

static bool is_unchanged(const struct gpu *a, const struct gpu *b)
{
	return text_equal(a->path, b->path) && text_equal(a->driver, b->driver) &&
	       a->card == b->card && a->render == b->render && a->accel == b->accel;
}

/* SEEN is what sysfs shows of the entry now, or NULL. Returns whether that is news. */
static bool update_entry(struct entry *entry, const struct gpu *seen)
{
	/* One that has lost its driver, or was handed to a virtual machine, is gone for us. */
	const bool present = seen && (text_equal(seen->driver, entry->gpu.driver) ||
				      (seen->driver[0] && !strstr(seen->driver, "vfio")) ||
				      !entry->gpu.driver[0]);

	if (present == entry->present && (!present || is_unchanged(&entry->gpu, seen)))
		return false;
	entry->present = present;
	entry->settling = present;
	if (present) {
		entry->gpu = *seen;
		entry->generation++;
	}
	return true;
}

bool gpu_list_discover(struct gpu_list *gpu_list)
{
	const size_t n_known = gpu_list->n_entries;
	size_t n_gpus;
	AUTO(freep) struct gpu *gpus = discover_gpus(&n_gpus);
	bool changed = false;

	if (!gpu_list->was_discovered && n_gpus > GPU_LIMIT)
		die(STATUS_IO, "found %zu GPUs, and the limit is 1,024", n_gpus);

	for (size_t i = 0; i < n_known; i++) {
		struct entry *entry = &gpu_list->entries[i];
		const struct gpu *seen = gpu_find(gpus, n_gpus, &entry->gpu);

		/* Only NVML ever showed its driver. */
		if (seen && !seen->driver[0] && entry->gpu.nvml_index >= 0 && entry->present)
			continue;
		if (seen || entry->gpu.path[0])
			changed |= update_entry(entry, seen);
	}
	for (size_t i = 0; i < n_gpus; i++) {
		if (n_known && find_entry(gpu_list, &gpus[i]))
			continue;
		if (gpu_list->n_entries == GPU_LIMIT) {
			message_once("a new GPU is left out, since the limit is 1,024");
			break;
		}
		add_entry(gpu_list, &gpus[i])->settling = gpu_list->was_discovered;
		changed = true;
	}
	gpu_list->was_discovered = true;
	return changed;
}

static bool is_nvidia(const struct entry *entry)
{
	return driver_for(&entry->gpu) == &nvml_driver;
}

size_t gpu_list_count_nvidia(const struct gpu_list *gpu_list)
{
	size_t count = 0;

	for (size_t i = 0; i < gpu_list->n_entries; i++)
		count += is_nvidia(&gpu_list->entries[i]);
	return count;
}

static struct entry *find_unbound_nvidia(const struct gpu_list *gpu_list)
{
	for (size_t i = 0; i < gpu_list->n_entries; i++) {
		const struct gpu *gpu = &gpu_list->entries[i].gpu;

		if (gpu->vendor_id == VENDOR_NVIDIA && !gpu->driver[0])
			return &gpu_list->entries[i];
	}
	return NULL;
}

static void add_foreign(struct gpu_list *gpu_list, const struct gpu *gpu)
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

	struct entry *known =
		own.on_pci ? find_entry(gpu_list, &own) : find_unbound_nvidia(gpu_list);
	if (!known && gpu_list->n_entries < GPU_LIMIT)
		add_entry(gpu_list, &own);
	/* A sandbox can show the device and hide its driver. */
	if (known && !known->gpu.driver[0]) {
		text_copy(known->gpu.driver, sizeof(known->gpu.driver), own.driver);
		known->gpu.nvml_index = own.nvml_index;
		known->generation++;
	}
}

/* A lost GPU gives no address. It keeps its place in NVML's order, and so the rest keep theirs. */
static void sort_entries(struct entry *entries, size_t n_entries)
{
	/* An entry starts with its GPU. */
	qsort(entries, n_entries, sizeof(*entries), gpu_compare);
	for (size_t i = 0; i < n_entries; i++) {
		const struct entry entry = entries[i];
		size_t place = 0;

		if (entry.gpu.on_pci || entry.gpu.nvml_index < 0)
			continue;
		while (place < i && entries[place].gpu.nvml_index < entry.gpu.nvml_index)
			place++;
		memmove(entries + place + 1, entries + place, (i - place) * sizeof(*entries));
		entries[place] = entry;
	}
}

void gpu_list_add_foreign(struct gpu_list *gpu_list, struct gpu *gpus, size_t n_gpus)
{
	const size_t first = gpu_list_count_nvidia(gpu_list) ? gpu_list->n_entries : 0;
	size_t n_unmatched = 0;

	for (size_t i = 0; i < gpu_list->n_entries; i++)
		n_unmatched += is_nvidia(&gpu_list->entries[i]) &&
			       !gpu_find(gpus, n_gpus, &gpu_list->entries[i].gpu);
	for (size_t i = 0; i < n_gpus; i++)
		if (gpus[i].on_pci)
			add_foreign(gpu_list, &gpus[i]);
	/* One with no address is taken for an entry that NVML did not name. */
	for (size_t i = 0, n_nameless = 0; i < n_gpus; i++)
		if (!gpus[i].on_pci && ++n_nameless > n_unmatched)
			add_foreign(gpu_list, &gpus[i]);
	if (gpu_list->n_entries > first)
		sort_entries(gpu_list->entries + first, gpu_list->n_entries - first);
}

void gpu_list_free(struct gpu_list *gpu_list)
{
	for (size_t i = 0; i < gpu_list->n_entries; i++)
		free(gpu_list->entries[i].clients);
	free(gpu_list->entries);
	*gpu_list = (struct gpu_list){ 0 };
}
