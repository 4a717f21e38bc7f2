/* SPDX-License-Identifier: MIT */
#include "linux/privilege.h"

#include <errno.h>
#include <fcntl.h>

#include "linux/sysroot.h"
#include "util/parse.h"
#include "util/text.h"

bool capability_is_namespaced(void)
{
	char map[256];
	const int error = sysroot_read("/proc/self/uid_map", map, sizeof(map));

	return error == -EFBIG || (error == 0 && !strstr(map, " 4294967295"));
}

bool capability_held(enum capability capability)
{
	const int fd = sysroot_open("/proc/self/status", O_RDONLY);
	AUTO(fclosep) FILE *status = fd < 0 ? NULL : fdopen(fd, "r");
	AUTO(freep) char *line = NULL;
	uint64_t effective;
	size_t size = 0;

	while (status && getline(&line, &size, status) > 0)
		if (text_after(line, "CapEff:") &&
		    parse_hex(text_after(line, "CapEff:"), &effective) == 0)
			return (effective >> capability & 1) && !capability_is_namespaced();
	return false;
}

bool capability_held_for_perf(void)
{
	return capability_held(CAP_PERFMON) || capability_held(CAP_SYS_ADMIN);
}
