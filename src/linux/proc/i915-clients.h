/* SPDX-License-Identifier: MIT */
/* Intel's own build of i915, for Max and Flex GPUs, has its clients in sysfs and not in fdinfo. */
#pragma once

#include <sys/types.h>

#include "linux/proc/fdinfo.h"

/* Sets INFO to the sum of the clients that process PID has on that CARD, if it has any. */
void i915_clients_read(int card, pid_t pid, struct fdinfo *info);
