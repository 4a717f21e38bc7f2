/* SPDX-License-Identifier: MIT */
#include "live/gpu-list.h"

#include "linux/discover.h"
#include "linux/hotplug.h"
#include "util/alloc.h"
#include "util/clock.h"
#include "util/message.h"
#include "util/text.h"

#define SETTLING_TIME (2 * SECOND)

static struct gpu_entry *find_entry(const struct gpu_list *gpu_list, const struct gpu *gpu)
{
	for (size_t i = 0; i < gpu_list->n_entries; i++)
		if (gpu_is_same(&gpu_list->entries[i].gpu, gpu))
			return &gpu_list->entries[i];
	return NULL;
}

static struct gpu_entry *add_entry(struct gpu_list *gpu_list, const struct gpu *gpu)
{
	gpu_list->entries = xreserve(gpu_list->entries, &gpu_list->capacity,
				     gpu_list->n_entries + 1, sizeof(*gpu_list->entries));
	gpu_list->entries[gpu_list->n_entries] = (struct gpu_entry){ .gpu = *gpu, .present = true };
	return &gpu_list->entries[gpu_list->n_entries++];
}

static bool is_unchanged(const struct gpu *a, const struct gpu *b)
{
	return text_equal(a->path, b->path) && text_equal(a->driver, b->driver) &&
	       a->card == b->card && a->render == b->render && a->accel == b->accel;
}

/* SEEN is what sysfs shows of the entry now, or NULL. Returns whether that is news. */
static bool update_entry(struct gpu_entry *entry, const struct gpu *seen)
{
	/* A GPU that has lost its driver, or was handed to a virtual machine, is gone for us. */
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
		struct gpu_entry *entry = &gpu_list->entries[i];
		const struct gpu *seen = gpu_find(gpus, n_gpus, &entry->gpu);

		/* Only a library ever showed this GPU's driver. */
		if (seen && !seen->driver[0] && entry->gpu.library_index >= 0 && entry->present)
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

/* A driver that has reset or rebound has new files, so the GPU at or above PATH starts afresh. */
static void note_event(const char *path, void *data)
{
	struct gpu_list *gpu_list = data;

	for (size_t i = 0; i < gpu_list->n_entries; i++) {
		struct gpu_entry *entry = &gpu_list->entries[i];
		const char *rest = text_after(path, entry->gpu.path);

		if (entry->gpu.path[0] && rest && (!*rest || *rest == '/'))
			entry->generation++;
	}
}

/* Without events, nothing else says that a new driver has finished adding its sensors. */
static bool finish_settling(struct gpu_list *gpu_list, int64_t now)
{
	if (!gpu_list->settled_at || now < gpu_list->settled_at)
		return false;
	gpu_list->settled_at = 0;
	for (size_t i = 0; i < gpu_list->n_entries; i++) {
		gpu_list->entries[i].generation += gpu_list->entries[i].settling;
		gpu_list->entries[i].settling = false;
	}
	return true;
}

static bool any_is_gone(const struct gpu_list *gpu_list)
{
	for (size_t i = 0; i < gpu_list->n_entries; i++)
		if (!gpu_list->entries[i].present)
			return true;
	return false;
}

bool gpu_list_update(struct gpu_list *gpu_list, struct hotplug *hotplug)
{
	const int64_t now = clock_monotonic();
	const bool had_events = hotplug_take_events(hotplug, note_event, gpu_list);
	const bool settled = finish_settling(gpu_list, now);

	if (!had_events && !settled && !hotplug_poll(hotplug, now, any_is_gone(gpu_list)))
		return false;

	hotplug_rearm(hotplug);
	if (!gpu_list_discover(gpu_list))
		return had_events || settled;
	if (!had_events)
		gpu_list->settled_at = now + SETTLING_TIME;
	return true;
}

size_t gpu_list_count(const struct gpu_list *gpu_list, const struct driver *driver)
{
	size_t count = 0;

	for (size_t i = 0; i < gpu_list->n_entries; i++)
		count += driver_for(&gpu_list->entries[i].gpu) == driver;
	return count;
}

static struct gpu_entry *find_unbound(const struct gpu_list *gpu_list, uint16_t vendor_id)
{
	for (size_t i = 0; i < gpu_list->n_entries; i++) {
		const struct gpu *gpu = &gpu_list->entries[i].gpu;

		if (gpu->vendor_id == vendor_id && !gpu->driver[0])
			return &gpu_list->entries[i];
	}
	return NULL;
}

static void add_library_gpu(struct gpu_list *gpu_list, const struct driver *driver,
			    const struct gpu *gpu)
{
	struct gpu own = GPU_UNKNOWN;

	/* GPU comes from a helper, so only its numbers are taken. */
	text_copy(own.driver, sizeof(own.driver), driver->name);
	text_copy(own.vendor, sizeof(own.vendor), pci_vendor_word(driver->vendor->id) ?: "");
	own.on_pci = gpu->on_pci;
	own.address = gpu->address;
	own.vendor_id = driver->vendor->id;
	own.device_id = gpu->device_id;
	own.library_index = gpu->library_index;

	struct gpu_entry *known =
		own.on_pci ? find_entry(gpu_list, &own) : find_unbound(gpu_list, own.vendor_id);
	if (!known && gpu_list->n_entries < GPU_LIMIT)
		add_entry(gpu_list, &own);
	/* A sandbox can show the device and hide its driver. */
	if (known && !known->gpu.driver[0]) {
		text_copy(known->gpu.driver, sizeof(known->gpu.driver), own.driver);
		known->gpu.library_index = own.library_index;
		known->generation++;
	}
}

/* A lost GPU has no address. It keeps its place in its library's order, and the rest keep theirs.
 */
static void sort_entries(struct gpu_entry *entries, size_t n_entries)
{
	/* An entry starts with its GPU. */
	qsort(entries, n_entries, sizeof(*entries), gpu_compare);
	for (size_t i = 0; i < n_entries; i++) {
		const struct gpu_entry entry = entries[i];
		size_t place = 0;

		if (entry.gpu.on_pci || entry.gpu.library_index < 0)
			continue;
		while (place < i && (entries[place].gpu.library_index < entry.gpu.library_index ||
				     entries[place].gpu.vendor_id != entry.gpu.vendor_id))
			place++;
		memmove(entries + place + 1, entries + place, (i - place) * sizeof(*entries));
		entries[place] = entry;
	}
	/* A cache holds the index. */
	for (size_t i = 0; i < n_entries; i++)
		entries[i].cache.is_open = false;
}

void gpu_list_add_library_gpus(struct gpu_list *gpu_list, const struct driver *driver,
			       struct gpu *gpus, size_t n_gpus)
{
	const size_t first = gpu_list_count(gpu_list, driver) ? gpu_list->n_entries : 0;
	size_t n_unmatched = 0;

	for (size_t i = 0; i < gpu_list->n_entries; i++)
		n_unmatched += driver_for(&gpu_list->entries[i].gpu) == driver &&
			       !gpu_find(gpus, n_gpus, &gpu_list->entries[i].gpu);
	for (size_t i = 0; i < n_gpus; i++)
		if (gpus[i].on_pci)
			add_library_gpu(gpu_list, driver, &gpus[i]);
	/* A GPU with no address is taken for an entry that the library did not name. */
	for (size_t i = 0, n_nameless = 0; i < n_gpus; i++)
		if (!gpus[i].on_pci && ++n_nameless > n_unmatched)
			add_library_gpu(gpu_list, driver, &gpus[i]);
	if (gpu_list->n_entries > first)
		sort_entries(gpu_list->entries + first, gpu_list->n_entries - first);
}

void gpu_list_free(struct gpu_list *gpu_list)
{
	for (size_t i = 0; i < gpu_list->n_entries; i++) {
		table_free(&gpu_list->entries[i].cache.known);
		free(gpu_list->entries[i].clients);
	}
	free(gpu_list->entries);
	*gpu_list = (struct gpu_list){ 0 };
}
