/* SPDX-License-Identifier: MIT */
/* A GPU as a place where clients are: what can be learnt of them there, and at what price. */
#pragma once

#include "linux/proc/scanner.h"
#include "live/gpu-list.h"

struct gpu_clients {
	const struct entry *entry; /* NULL until it has been seen */
	unsigned int generation;

	/* Of its driver. */
	bool nvidia; /* NVML lists its clients */
	bool amdgpu; /* KFD lists some */
	bool fdinfo_wakes;
	bool engines_certain; /* else ENGINES is what a driver that we do not know might have */
	unsigned int engines; /* the classes that fdinfo gives a load for */
	unsigned int engines_seen; /* those that some client has shown a counter for */
	int minor; /* of /dev/nvidiaN; -1 if unknown */
	enum { RING_UNKNOWN, RING_SEPARATE, RING_SHARED } video_ring;

	/* Of the scan being made. */
	bool scanned;
	enum value_state readable; /* VALUE_OK, or why its clients' figures cannot be had now */
	const struct reading *vendor_list; /* has all or some of them; NULL if NVML was not asked */
	const char *sources[GPU_FIELD_COUNT];
};

/* Zeroed, there are none. They are in the GPU list's order. */
struct gpu_clients_list {
	struct gpu_clients *list;
	size_t count;
	size_t capacity;
	unsigned int epoch;
};

/* Catches up with GPU_LIST, and leaves no site scanned. */
void gpu_clients_list_update(struct gpu_clients_list *sites, const struct gpu_list *gpu_list);
void gpu_clients_list_free(struct gpu_clients_list *sites);

/* Takes NVML's list from an entry that has just been read. */
void gpu_clients_take_reading(struct gpu_clients *site);
/* Whether that list is all that is needed to know who uses it. */
bool gpu_clients_is_listed(const struct gpu_clients *site);
struct scan_gpu gpu_clients_target(const struct gpu_clients *site, bool wake);
/* The classes of engine that make up a load field there; none if they cannot be told apart. */
unsigned int gpu_clients_load_classes(struct gpu_clients *site, enum gpu_field field);
