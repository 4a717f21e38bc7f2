/* SPDX-License-Identifier: MIT */
/* What gpuq's own process is allowed to do. */
#pragma once

#include <stdbool.h>

/* Linux's numbers, which never change. */
enum capability {
	CAP_DAC_OVERRIDE = 1,
	CAP_DAC_READ_SEARCH = 2,
	CAP_SYS_PTRACE = 19,
	CAP_SYS_ADMIN = 21,
	CAP_PERFMON = 38,
};

/* Whether gpuq runs in a user namespace other than the initial one. */
bool capability_is_namespaced(void);
/* A capability counts only in the initial user namespace: a rootless container's root has none. */
bool capability_held(enum capability capability);
/* CAP_PERFMON or CAP_SYS_ADMIN, as the kernel asks of profilers. */
bool capability_held_for_perf(void);
