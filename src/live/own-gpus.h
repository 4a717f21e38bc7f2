/* SPDX-License-Identifier: MIT */
/* -d mine: the GPUs and partitions that this process may use. */
#pragma once

#include "live/sampler-jobs.h"

/*
 * Finds them among the selected entries, which stay selected. Tells the sampler's filter, and sets
 * IS_OWN at their indexes. Dies rather than guess.
 */
void own_gpus_find(struct sampler *sampler, bool *is_own);
