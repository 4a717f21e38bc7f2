/* SPDX-License-Identifier: MIT */
/* The part of a GPU's entry that says what can be learnt of its clients, and at what price. */
#pragma once

#include "drivers/driver.h"
#include "linux/proc/scanner.h"
#include "live/gpu-list.h"

struct gpu_clients {
	unsigned int generation; /* of the entry, when DRIVER was looked up */
	const struct driver *driver;
	unsigned int engines; /* the classes that fdinfo gives a load for */
	bool engines_certain; /* else ENGINES is what a driver that we do not know might have */
	unsigned int engines_seen; /* the classes that some client has shown a counter for */
	int minor; /* of the GPU's own node among the driver's client_nodes; -1 if unknown */
	enum { RING_UNKNOWN, RING_SEPARATE, RING_SHARED } video_ring;
	enum { KFD_UNKNOWN, KFD_IN_DEVICE, KFD_IN_SYSTEM } kfd_memory;
	int64_t unexplained_memory; /* as activity.c last found it */
	int64_t read_until; /* on the monotonic clock: that memory has grown */

	/* Of the scan being made. */
	bool scanned;
	bool was_scanned; /* in the scan before */
	enum value_state readable; /* VALUE_OK, or why the clients' figures cannot be had now */
	const struct reading *library_list; /* may be incomplete; NULL if no library was asked */
	const char *sources[GPU_FIELD_COUNT];
};

/* Gives ENTRY its clients' part, not yet scanned. Returns whether the GPU is new or has changed. */
bool gpu_clients_update(struct gpu_entry *entry);
/* Takes the library's list of processes from an ENTRY that has just been read. */
void gpu_clients_take_reading(const struct gpu_entry *entry);
/* Whether the library's list is all that is needed to know who uses the GPU. */
bool gpu_clients_are_listed(const struct gpu_entry *entry);
struct scan_gpu gpu_clients_scan_gpu(const struct gpu_entry *entry, bool wake);
/* The classes of engine that make up a load FIELD; none if fdinfo cannot tell them apart. */
unsigned int gpu_clients_load_classes(const struct gpu_entry *entry, enum gpu_field field);

/* Whether the memory that KFD books for NODE, one of the GPU's, is the system's. */
bool gpu_clients_kfd_in_system(const struct gpu_entry *entry, const struct kfd_node *node);

static inline bool gpu_clients_use_kfd(const struct gpu_entry *entry)
{
	return entry->clients->driver->client_nodes & NODE_KFD;
}
