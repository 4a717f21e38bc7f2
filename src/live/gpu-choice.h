/* SPDX-License-Identifier: MIT */
/* Which GPUs the sampler reads: those that sysfs or a library shows, and that -d and -a ask for. */
#pragma once

#include "live/sampler-jobs.h"

/* After discovery. Dies with STATUS_NO_GPU if there is none, or a device matches none. */
void choose_gpus(struct sampler *sampler);
/* Decides on the GPUs that are not selected yet. A selected GPU stays so. */
void choose_new_gpus(struct sampler *sampler);
/*
 * After the first reading: adds the GPUs that a library has turned out to know.
 * Returns whether any library was asked.
 */
bool choose_library_gpus(struct sampler *sampler);
