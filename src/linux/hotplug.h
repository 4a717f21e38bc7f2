/* SPDX-License-Identifier: MIT */
/* Keeps a stream's GPU list up to date as GPUs come, go, reset and rebind. */
#pragma once

#include "live/gpu-list.h"

/* Open it before discovery, so that nothing happens unseen in between. */
struct hotplug *hotplug_open(void);
void hotplug_close(struct hotplug *hotplug);
/* Never blocks. Returns whether the GPU list changed. */
bool hotplug_update(struct hotplug *hotplug, struct gpu_list *gpu_list);
