/* SPDX-License-Identifier: MIT */
#include "drivers/intel/intel.h"
#include "linux/sysroot.h"
#include "util/text.h"

/* coretemp's first channel is the package, if the processor has such a sensor. */
static bool find_sensor(const char *parent, char sensor[PATH_SIZE])
{
	AUTO(closedirp) DIR *dir = sysroot_opendir(parent);

	for (const struct dirent *entry; dir && (entry = readdir(dir));) {
		char label[32];

		path_format(sensor, "%s/%s", parent, entry->d_name);
		if (entry->d_name[0] != '.' &&
		    sysroot_read(PATHF("%s/temp1_label", sensor), label, sizeof(label)) == 0 &&
		    text_equal(label, "Package id 0"))
			return true;
	}
	sensor[0] = '\0';
	return false;
}

static void read_file(struct device *device, struct reading *reading, enum gpu_field field,
		      const char *path)
{
	if (reading_wants(reading, field))
		reading_put(reading, field, device_read_number(device, path, 1),
			    PATHF("%s, of the CPU package", path));
}

void package_read_temperature(struct device *device, struct reading *reading)
{
	struct package *package = &((struct intel *)device->data)->package;
	char zone[PATH_SIZE];

	if ((!reading_wants(reading, GPU_TEMP) && !reading_wants(reading, GPU_TEMP_LIMIT)) ||
	    intel_type(device) != INTEL_INTEGRATED)
		return;
	/* The first place spares a look at every other sensor of the machine. */
	if (!package->sought &&
	    !find_sensor("/sys/devices/platform/coretemp.0/hwmon", package->sensor))
		find_sensor("/sys/class/hwmon", package->sensor);
	package->sought = true;
	if (package->sensor[0]) {
		read_file(device, reading, GPU_TEMP, PATHF("%s/temp1_input", package->sensor));
		read_file(device, reading, GPU_TEMP_LIMIT, PATHF("%s/temp1_crit", package->sensor));
	} else if (reading_wants(reading, GPU_TEMP)) {
		const struct value temp = zones_read(&package->zones, device, "x86_pkg_temp", zone);

		reading_put(reading, GPU_TEMP, temp, zone);
	}
}
