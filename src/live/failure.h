/* SPDX-License-Identifier: MIT */
/* Tells a GPU that fails from one that only lacks a sensor or gives a strange number. */
#pragma once

#include "drivers/common/sysfs.h"
#include "live/job.h"

/*
 * The state of an awake GPU whose driver has just filled SLOT: active, unless it gave no reading
 * at all and some failed with an error or timed out.
 */
enum gpu_state failure_state(struct device *device, const struct job_slot *slot);
