/* SPDX-License-Identifier: MIT */
/* Whether a GPU has work, judged without touching it. */
#pragma once

#include "linux/proc/scanner.h"
#include "live/clients/accounting.h"

/* Programs that hold a GPU for reasons of their own. A process can take any name it likes. */

/* A broker keeps descriptors on behalf of others: init and the seat managers. */
bool role_is_broker(const struct scanned_process *holder);
bool role_is_display_server(const struct scanned_process *holder);

enum gpu_activity activity_of(const struct accounting *accounting, size_t gpu);
/*
 * Whether the GPU may have a job that the scan could not see. A stream can afford one reading to
 * find out. One-shots that all did so would keep the GPU awake, so they need a sign of such a job,
 * and the system's own daemons are none.
 */
bool activity_may_be_hidden(const struct accounting *accounting, size_t gpu, bool in_stream);
