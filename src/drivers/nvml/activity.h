/* SPDX-License-Identifier: MIT */
/* What the GPU's units really did between two readings, from NVML's GPM: Hopper and later. */
#pragma once

#include "drivers/reading.h"

#define GPM_FIELD_COUNT 9

struct query;

/* Measures a GPU or one of its GPU instances. A zeroed meter has no samples yet. */
struct gpm_meter {
	struct nvml_gpm_sample *samples[2]; /* the latest, and room for the next */
	int64_t time; /* of the latest */
	unsigned int gpu_instance;
	bool is_in_use; /* since the last nvml_activity_prune() */
	struct value values[GPM_FIELD_COUNT];
};

struct gpm_meters {
	struct gpm_meter whole;
	struct gpm_meter instances[PARTITION_LIMIT];
};

void nvml_read_activity(struct query *query);
/* Fills the partition at PLACE. The compute instances of a GPU instance share its figures. */
void nvml_read_instance_activity(struct query *query, unsigned int gpu_instance, int place);
/* Drops the meters of the instances that were not read since the last call. */
void nvml_activity_prune(struct gpm_meters *meters);
/* Must come before NVML is shut down. */
void nvml_activity_close(struct gpm_meters *meters);
