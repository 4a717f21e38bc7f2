/* SPDX-License-Identifier: MIT */
/* The GPUs of one run. A GPU keeps its place, which is its index, even after it is gone. */
#pragma once

#include <stddef.h>

#include "live/idle-guess.h"
#include "live/job.h"
#include "model/table.h"

struct hotplug;

enum gpu_activity {
	ACTIVITY_UNKNOWN, /* its clients have been read only once */
	ACTIVITY_IDLE,
	ACTIVITY_BUSY,
};

/* The fields that need not be read twice, kept by gpu-rows.c. */
struct gpu_cache {
	bool is_open;
	unsigned int generation;
	struct table known; /* one row, of the constant fields */
	struct field_set peeked; /* constants that peek() has been asked for */
	struct field_set settled; /* constants that nothing will improve */
};

struct gpu_entry {
	struct gpu gpu;
	unsigned int generation; /* grows whenever GPU changes or its driver binds anew */
	bool present;
	bool settling; /* the GPU has just come, and its driver may still be adding files */
	bool selected;
	bool held; /* a helper may have the GPU's files, nodes or perf events open */
	struct gpu_cache cache;
	struct idle_guess idle_guess;
	/* Allocated by live/clients as one block, and freed with the list. NULL at first. */
	struct gpu_clients *clients;

	/* Of the sample being taken, for a selected entry. */
	bool is_current; /* RESULT stands, and the GPU is not asked again */
	struct job_result result;
	enum gpu_state state;
	bool left_alone; /* --let-sleep: touch nothing that would keep it awake */
	enum gpu_activity activity;
	const struct reading *reading; /* NULL unless the driver read it */
	size_t row; /* its row in the sample; the rows of its partitions follow */
	size_t n_partition_rows;
	int64_t links_up; /* when health last asked, selected or not */
};

struct gpu_list {
	struct gpu_entry *entries;
	size_t n_entries;
	size_t capacity;
	bool was_discovered;
	int64_t settled_at; /* on the monotonic clock; 0 unless an entry is settling */
	/* Each library's code, if it was asked for its GPUs and did not start. */
	int start_errors[LIBRARY_COUNT];
};

/*
 * Brings the GPU list up to date with sysfs. At first that is PCI devices by address, then platform
 * devices, then display-only adapters; newcomers go last. Returns whether anything changed.
 */
bool gpu_list_discover(struct gpu_list *gpu_list);
/* The same in a stream, if HOTPLUG gives cause. Never blocks. */
bool gpu_list_update(struct gpu_list *gpu_list, struct hotplug *hotplug);
/* How many entries DRIVER reads. */
size_t gpu_list_count(const struct gpu_list *gpu_list, const struct driver *driver);
/*
 * Before the first sample: adds the GPUS of DRIVER's library that sysfs does not show. If sysfs
 * shows any of DRIVER's, the rest go last, so that no index depends on whether the library starts.
 */
void gpu_list_add_library_gpus(struct gpu_list *gpu_list, const struct driver *driver,
			       struct gpu *gpus, size_t n_gpus);
void gpu_list_free(struct gpu_list *gpu_list);
