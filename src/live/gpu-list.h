/* SPDX-License-Identifier: MIT */
/* The GPUs of one run. A GPU keeps its place, which is its index, even after it is gone. */
#pragma once

#include <stddef.h>

#include "drivers/reading.h"
#include "model/gpu.h"

enum gpu_state { GPU_IS_ACTIVE, GPU_IS_ASLEEP, GPU_IS_LOST, GPU_IS_TIMEOUT, GPU_IS_ERROR };

enum gpu_activity {
	ACTIVITY_UNKNOWN, /* its clients have been read only once */
	ACTIVITY_IDLE,
	ACTIVITY_BUSY,
};

#define gpu_entry entry /* until the last user of the old name has gone */
struct gpu_entry {
	struct gpu gpu;
	unsigned int generation; /* grows whenever GPU changes or its driver binds anew */
	bool present;
	bool settling; /* it has just come, and its driver may still be adding files */
	bool selected;
	/* Allocated by live/clients as one block, and freed with the list. NULL at first. */
	struct gpu_clients *clients;

	/* Of the sample being taken, for a selected entry. */
	enum gpu_state state;
	bool left_alone; /* --let-sleep: touch nothing that would keep it awake */
	enum gpu_activity activity;
	const struct reading *reading; /* NULL unless the driver read it */
	size_t row; /* its row in the sample; the rows of its partitions follow */
	size_t n_partition_rows;
};

struct gpu_list {
	struct entry *entries;
	size_t n_entries;
	size_t capacity;
	bool was_discovered;
	int nvml_error; /* NVML's code, if it was asked for its GPUs and did not start */
};

/*
 * Brings the GPU list up to date with sysfs. At first that is PCI devices by address, then platform
 * devices, then display-only adapters; newcomers go last. Returns whether anything changed.
 */
bool gpu_list_discover(struct gpu_list *gpu_list);
/* How many entries NVML reads. */
size_t gpu_list_count_nvidia(const struct gpu_list *gpu_list);
/*
 * Before the first sample: adds those of NVML's GPUS that sysfs does not show. If it shows any,
 * they go last, so that no index depends on whether a query starts NVML.
 */
void gpu_list_add_foreign(struct gpu_list *gpu_list, struct gpu *gpus, size_t n_gpus);
void gpu_list_free(struct gpu_list *gpu_list);
