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
