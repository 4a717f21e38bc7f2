/* SPDX-License-Identifier: MIT */
/* How much of the machine's processes this /proc shows. No error reveals these gaps. */
#pragma once

#include <stdbool.h>

struct proc_visibility {
	bool native; /* its pids are the ones that our system calls take */
	bool namespaced; /* it shows one PID namespace, not the whole machine */
	bool hidden; /* hidepid leaves other users' processes out */
};

void proc_visibility_examine(struct proc_visibility *visibility);
