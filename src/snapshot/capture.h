/* SPDX-License-Identifier: MIT */
/* What goes into a snapshot, and what must not. The mirror must be open. */
#pragma once

#include "live/gpu-list.h"
#include "model/table.h"

/* For sysroot_observe(): copies what is about to be used, unless it is private. */
void capture_path(const char *path, bool opening);
/*
 * Copies the settings that doctor and --let-sleep look at, and of each process in SAMPLE what makes
 * it a client. Returns false if that did not end within DEADLINE for each.
 */
bool capture_rest(const struct gpu_list *gpu_list, const struct sample *sample, int64_t deadline);
