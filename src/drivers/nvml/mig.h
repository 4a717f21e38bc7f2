/* SPDX-License-Identifier: MIT */
/* The MIG instances of a GPU. Repartitioning reuses their handles, so none is kept. */
#pragma once

#include "drivers/nvml/query.h"

struct mig_instance {
	struct nvml_device *handle;
	int number; /* NVML's index, which may leave gaps */
	unsigned int gpu_instance; /* these two may be NV_NO_INSTANCE */
	unsigned int compute_instance;
};

/* Lists the instances that this process may see; none unless MIG is on. */
size_t nvml_list_instances(struct query *query, struct mig_instance instances[PARTITION_LIMIT]);
