/* SPDX-License-Identifier: MIT */
#include "live/clients/gpu-clients.h"

#include "live/clients/load.h"
#include "util/alloc.h"

static void learn_driver(struct gpu_entry *entry)
{
	struct gpu_clients *clients = entry->clients ?: xcalloc(1, sizeof(*clients));

	*clients = (struct gpu_clients){
		.generation = entry->generation,
		.driver = driver_for(&entry->gpu),
		.minor = -1,
	};
	clients->engines_certain = driver_fdinfo_engines(&entry->gpu, &clients->engines);
	if (!clients->engines_certain)
		clients->engines = ENGINES_ALL;
	entry->clients = clients;
}

/* A GPU that is passed through, or has a driver with nodes of its own, may have unseen clients. */
static bool has_known_node(const struct gpu_entry *entry)
{
	const struct gpu *gpu = &entry->gpu;

	return gpu->card >= 0 || gpu->render >= 0 || gpu->accel >= 0 || !gpu->driver[0] ||
	       entry->clients->driver != &generic_driver || node_of_soc_driver(gpu->driver).kind;
}

static enum value_state readability(const struct gpu_entry *entry)
{
	const struct driver *driver = entry->clients->driver;

	if (!entry->present || entry->state == GPU_IS_LOST)
		return VALUE_LOST;
	/* fdinfo takes the locks that the driver hung on, and would cost a second deadline. */
	if (entry->state == GPU_IS_TIMEOUT)
		return VALUE_TIMEOUT;
	if (!has_known_node(entry))
		return VALUE_UNSUPPORTED;
	if (!driver->library && !driver->fdinfo_wakes)
		return VALUE_OK;
	if (entry->state == GPU_IS_ASLEEP)
		return VALUE_ASLEEP;
	if (entry->left_alone)
		return VALUE_IDLE;
	return driver->library ? VALUE_UNSUPPORTED : VALUE_OK;
}

bool gpu_clients_update(struct gpu_entry *entry)
{
	const bool changed = !entry->clients || entry->clients->generation != entry->generation;

	if (changed)
		learn_driver(entry);
	entry->clients->was_scanned = entry->clients->scanned;
	entry->clients->scanned = false;
	entry->clients->readable = readability(entry);
	entry->clients->library_list = NULL;
	return changed;
}

void gpu_clients_take_reading(const struct gpu_entry *entry)
{
	struct gpu_clients *clients = entry->clients;
	const struct reading *reading = entry->reading;

	if (!clients->driver->library || clients->readable != VALUE_UNSUPPORTED || !reading)
		return;
	clients->library_list = reading;
	clients->readable = reading->processes_state;
	if (reading->cells[GPU_MINOR].state == VALUE_OK)
		clients->minor = reading->cells[GPU_MINOR].number;
}

bool gpu_clients_are_listed(const struct gpu_entry *entry)
{
	return entry->clients->driver->library && entry->clients->readable == VALUE_OK;
}

static enum scan_depth depth_needed(const struct gpu_entry *entry, bool wake)
{
	const struct gpu_clients *clients = entry->clients;

	if (!clients->scanned || gpu_clients_are_listed(entry))
		return DEPTH_NONE;
	if (clients->readable != VALUE_OK)
		return DEPTH_PROCESSES;
	return clients->driver->fdinfo_wakes && !wake ? DEPTH_FDINFO_IF_AWAKE : DEPTH_FDINFO;
}

struct scan_gpu gpu_clients_scan_gpu(const struct gpu_entry *entry, bool wake)
{
	const struct gpu *gpu = &entry->gpu;

	/* Another GPU may have the nodes of one that is gone. */
	if (!entry->present)
		return (struct scan_gpu){ .card = -1, .render = -1, .accel = -1 };
	return (struct scan_gpu){ depth_needed(entry, wake), gpu->address, gpu->card, gpu->render,
				  gpu->accel };
}

static bool shares_video_ring(const struct gpu_entry *entry)
{
	struct gpu_clients *clients = entry->clients;

	if (clients->video_ring == RING_UNKNOWN && clients->driver->shares_video_ring)
		clients->video_ring = clients->driver->shares_video_ring(&entry->gpu)
					      ? RING_SHARED
					      : RING_SEPARATE;
	return clients->video_ring == RING_SHARED;
}

unsigned int gpu_clients_load_classes(const struct gpu_entry *entry, enum gpu_field field)
{
	if ((field == GPU_UTIL_DECODE || field == GPU_UTIL_ENCODE) && shares_video_ring(entry))
		return 0;
	return load_classes(field);
}

bool gpu_clients_kfd_in_system(const struct gpu_entry *entry, const struct kfd_node *node)
{
	struct gpu_clients *clients = entry->clients;

	if (clients->kfd_memory == KFD_UNKNOWN && clients->driver->kfd_uses_system_memory)
		clients->kfd_memory = clients->driver->kfd_uses_system_memory(&entry->gpu, node)
					      ? KFD_IN_SYSTEM
					      : KFD_IN_DEVICE;
	return clients->kfd_memory == KFD_IN_SYSTEM;
}
