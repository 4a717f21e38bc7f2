/* SPDX-License-Identifier: MIT */
/* The text of /proc/PID/cgroup. */
#include "linux/proc/cgroup.h"

#include <stdint.h>
#include <string.h>

#include "util/alloc.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	AUTO(freep) char *text = xstrndup((const char *)data, size);
	struct cgroup cgroup;

	cgroup_parse(text, &cgroup);
	if (strlen(cgroup.container) >= sizeof(cgroup.container) ||
	    strlen(cgroup.unit) >= sizeof(cgroup.unit) ||
	    strlen(cgroup.job) >= sizeof(cgroup.job) ||
	    cgroup.pod[strspn(cgroup.pod, "0123456789abcdef-")])
		abort();
	return 0;
}
