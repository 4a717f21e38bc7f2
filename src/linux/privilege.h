/* SPDX-License-Identifier: MIT */
/* What gpuq's own process is allowed to do. */
#pragma once

#include <stdbool.h>

/* Whether gpuq runs in a user namespace other than the initial one. */
bool capability_is_namespaced(void);
/* A capability counts only in the initial user namespace: a rootless container's root has none. */
bool capability_held(unsigned int capability);
/* CAP_PERFMON or CAP_SYS_ADMIN, as the kernel asks of profilers. */
bool capability_held_for_perf(void);
