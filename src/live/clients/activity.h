/* SPDX-License-Identifier: MIT */
/* Whether a GPU has work, judged without touching it. */
#pragma once

#include "live/clients/accounting-tally.h"

enum gpu_activity activity_of(const struct accounting *accounting, size_t gpu);
