/* SPDX-License-Identifier: MIT */
/* Sensor tables: the fields that are one number in one file. */
#pragma once

#include "drivers/common/sysfs.h"
#include "drivers/reading.h"

/* Rows for the same field are tried in order. */
struct sensor {
	enum gpu_field field;
	bool hwmon;
	/* The driver prints 0 where it has no figure. */
	bool zero_is_absent;
	/* A path in the device's directory; with HWMON, a name in its hwmon directory. */
	const char *file;
	/* With a label, FILE has # for the number of the channel that carries it: "temp#_input". */
	const char *label;
	/* Stored units in one of the file's; 0 stands for 1. */
	int64_t scale;
};

/* Fills the wanted fields that SENSORS give. */
void sensors_read(struct device *device, struct reading *reading, const struct sensor *sensors,
		  size_t n_sensors);
/* One sensor's value, wanted or not. PATH, if given, is set to its file, or to "". */
struct value sensor_read(struct device *device, const struct sensor *sensor, const char **path);

/* The path of FILE in the device's hwmon directory, as for a sensor; NULL if there is none. */
const char *hwmon_path(struct device *device, const char *file, const char *label);
/* Fills fan.rpm from the fastest fan, and fan from pwm1. */
void hwmon_read_fans(struct device *device, struct reading *reading);
/* Fills temp.margin from the sensor that is nearest to its LIMIT, which is "crit" or "max". */
void hwmon_read_margin(struct device *device, struct reading *reading, const char *limit);
void hwmon_free(struct hwmon *hwmon);
