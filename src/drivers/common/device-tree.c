/* SPDX-License-Identifier: MIT */
#include "drivers/common/device-tree.h"

#include <fcntl.h>

#include "linux/sysroot.h"
#include "util/alloc.h"

#define TREE_ROOT "/sys/firmware/devicetree/base"

bool device_tree_compatible(const struct gpu *gpu, int number, char *text, size_t size)
{
	const char *key = PATHF("OF_COMPATIBLE_%d=", number);
	char uevent[4096];
	char *value = NULL;

	if (sysroot_read(PATHF("%s/uevent", gpu->path), uevent, sizeof(uevent)) == 0)
		value = strstr(uevent, key);
	if (!value)
		return false;
	value += strlen(key);
	*strchrnul(value, '\n') = '\0';
	return *value && text_copy(text, size, value);
}

/* The big-endian number in the first SIZE bytes of a property; 0 if there is none. */
static uint64_t read_property(const char *path, size_t size)
{
	AUTO(closep) int fd = sysroot_open(path, O_RDONLY);
	uint8_t bytes[sizeof(uint64_t)];
	uint64_t number = 0;

	if (fd < 0 || read(fd, bytes, size) != (ssize_t)size)
		return 0;
	for (size_t i = 0; i < size; i++)
		number = number << 8 | bytes[i];
	return number;
}

static bool find_child(const char *parent, uint64_t phandle, char path[PATH_SIZE])
{
	AUTO(closedirp) DIR *dir = sysroot_opendir(parent);

	for (const struct dirent *entry; dir && (entry = readdir(dir));) {
		path_format(path, "%s/%s", parent, entry->d_name);
		if (entry->d_name[0] != '.' &&
		    read_property(PATHF("%s/phandle", path), 4) == phandle)
			return true;
	}
	return false;
}

static bool is_disabled(const char *node)
{
	char status[16];

	return sysroot_read(PATHF("%s/status", node), status, sizeof(status)) == 0 &&
	       !text_after(status, "ok");
}

struct clock_range device_tree_clocks(const struct gpu *gpu)
{
	const char *node = PATHF("%s/of_node", gpu->path);
	const uint64_t phandle = read_property(PATHF("%s/operating-points-v2", node), 4);
	struct clock_range range = { 0 };
	char table[PATH_SIZE];

	/* The table is inside the device's node, beside it, or at the root. */
	if (!phandle ||
	    !(find_child(node, phandle, table) || find_child(TREE_ROOT, phandle, table) ||
	      find_child(PATHF("%s/..", node), phandle, table)))
		return range;

	AUTO(closedirp) DIR *dir = sysroot_opendir(table);

	for (const struct dirent *entry; dir && (entry = readdir(dir));) {
		const char *point = PATHF("%s/%s", table, entry->d_name);
		const int64_t hertz = read_property(PATHF("%s/opp-hz", point), 8) & INT64_MAX;

		/* Apple's first point is the GPU switched off. */
		if (!hertz || is_disabled(point))
			continue;
		range.lowest = MIN(range.lowest ?: hertz, hertz);
		range.highest = MAX(range.highest, hertz);
	}
	return range;
}
