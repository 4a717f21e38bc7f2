/* SPDX-License-Identifier: MIT */
/*
 * What goes into a snapshot, and what must not. commands/snapshot.c opens linux/snapshot-copy and
 * takes one sample, during which every process calls capture_path() for each path that it uses.
 * The main process then calls capture_rest(), which copies in a helper what no sample reads.
 */
#pragma once

#include "live/gpu-list.h"
#include "model/table.h"

/* For sysroot_observe(): copies what is about to be used, unless the path is private. */
void capture_path(const char *path, bool opening);
/*
 * Copies the settings that doctor and --let-sleep look at, and of each process in SAMPLE what makes
 * it a client. Returns false if the settings, or any one process, took longer than DEADLINE.
 */
bool capture_rest(const struct gpu_list *gpu_list, const struct sample *sample, int64_t deadline);
