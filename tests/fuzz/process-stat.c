/* SPDX-License-Identifier: MIT */
/* The text of /proc/PID/stat. */
#include <string.h>

#include "linux/proc/procfs.h"
#include "util/alloc.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	AUTO(freep) char *text = xstrndup((const char *)data, size);
	struct process_stat stat;

	if (procfs_parse_stat(text, &stat) != stat.known || stat.cpu_time < 0 || stat.parent < 0 ||
	    strlen(stat.name) >= sizeof(stat.name))
		abort();
	return 0;
}
