/* SPDX-License-Identifier: MIT */
#include "drivers/common/thermal.h"

#include "linux/sysroot.h"
#include "util/alloc.h"
#include "util/parse.h"

#define THERMAL_CLASS "/sys/class/thermal"

static void find_zones(struct zones *zones, const char *word)
{
	AUTO(closedirp) DIR *dir = sysroot_opendir(THERMAL_CLASS);

	zones->sought = true;
	for (const struct dirent *entry; dir && (entry = readdir(dir));) {
		const int zone = parse_numbered_name(entry->d_name, "thermal_zone");
		char type[64];

		if (zone >= 0 && zones->count < ZONE_LIMIT &&
		    sysroot_read(PATHF(THERMAL_CLASS "/%s/type", entry->d_name), type,
				 sizeof(type)) == 0 &&
		    strcasestr(type, word))
			zones->numbers[zones->count++] = zone;
	}
}

struct value zones_read(struct zones *zones, struct device *device, const char *word,
			char path[PATH_SIZE])
{
	struct value hottest = value_missing(VALUE_UNSUPPORTED);

	path[0] = '\0';
	if (!zones->sought)
		find_zones(zones, word);
	for (size_t i = 0; i < zones->count; i++) {
		const char *file = PATHF(THERMAL_CLASS "/thermal_zone%d/temp", zones->numbers[i]);
		const struct value temp = device_read_number(device, file, 1);

		if (value_ok(&hottest) && (!value_ok(&temp) || temp.number <= hottest.number))
			continue;
		hottest = temp;
		text_copy(path, PATH_SIZE, file);
	}
	return hottest;
}
