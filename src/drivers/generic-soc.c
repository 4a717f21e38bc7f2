/* SPDX-License-Identifier: MIT */
/* The GPUs and NPUs of systems on a chip, whose sensors belong to other devices. */
#include "drivers/generic.h"
#include "util/parse.h"
#include "util/text.h"

#define DEVFREQ_CLASS "/sys/class/devfreq"
#define THERMAL_CLASS "/sys/class/thermal"

/* Sets PATH to the only entry of DIRECTORY that has WORD in its name, if there is just one. */
static bool find_only(const char *directory, const char *word, char path[PATH_SIZE])
{
	AUTO(closedirp) DIR *dir = sysroot_opendir(directory);
	size_t count = 0;

	for (const struct dirent *entry; dir && (entry = readdir(dir));)
		if (entry->d_name[0] != '.' && strstr(entry->d_name, word) && count++ == 0)
			path_format(path, "%s/%s", directory, entry->d_name);
	if (count != 1)
		path[0] = '\0';
	return count == 1;
}

/* Nothing links a zone to its device but a word in its type. */
static void find_zones(struct generic *generic, const char *word)
{
	AUTO(closedirp) DIR *dir = sysroot_opendir(THERMAL_CLASS);

	for (const struct dirent *entry; dir && (entry = readdir(dir));) {
		const int zone = parse_numbered_name(entry->d_name, "thermal_zone");
		char type[64];

		if (zone >= 0 && generic->n_zones < ZONE_LIMIT &&
		    sysroot_read(PATHF(THERMAL_CLASS "/%s/type", entry->d_name), type,
				 sizeof(type)) == 0 &&
		    strcasestr(type, word))
			generic->zones[generic->n_zones++] = zone;
	}
}

static void search(const struct gpu *gpu, struct generic *generic)
{
	/* msm's DRM node hangs off the display controller, and its devfreq off the GPU. */
	if (!find_only(PATHF("%s/devfreq", gpu->path), "", generic->devfreq) &&
	    text_after(gpu->driver, "msm"))
		find_only(DEVFREQ_CLASS, "gpu", generic->devfreq);
	find_zones(generic, gpu->accel >= 0 ? "npu" : "gpu");
	generic->searched = true;
}

static void read_devfreq(struct device *device, struct reading *reading, const char *devfreq)
{
	static const struct {
		enum gpu_field field;
		char file[12];
	} clocks[] = {
		{ GPU_FREQ, "cur_freq" },
		{ GPU_FREQ_REQ, "target_freq" },
		{ GPU_FREQ_MIN, "min_freq" },
		{ GPU_FREQ_MAX, "max_freq" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(clocks); i++) {
		if (!reading_wants(reading, clocks[i].field))
			continue;

		const char *path = PATHF("%s/%s", devfreq, clocks[i].file);
		reading_put(reading, clocks[i].field, device_read_number(device, path, 1), path);
	}
}

/* Rockchip's kernels add a file that reads "37@600000000Hz". */
static void read_devfreq_load(struct device *device, struct reading *reading, const char *devfreq)
{
	const char *path = PATHF("%s/load", devfreq);
	const char *text;
	const int error = device_read_text(device, path, &text);
	int64_t load;

	if (error < 0)
		reading_fail(reading, GPU_UTIL, device_reason(error), path);
	else if (parse_decimal(text, PERCENT, &load, &text) < 0 || *text != '@')
		reading_fail(reading, GPU_UTIL, VALUE_INVALID, path);
	else
		reading_set(reading, GPU_UTIL, load, path);
}

static void read_zones(struct device *device, struct reading *reading,
		       const struct generic *generic)
{
	struct value hottest = value_missing(VALUE_UNSUPPORTED);
	int from = generic->zones[0];

	for (size_t i = 0; i < generic->n_zones; i++) {
		const struct value temp = device_read_number(
			device, PATHF(THERMAL_CLASS "/thermal_zone%d/temp", generic->zones[i]), 1);

		if (value_ok(&hottest) && (!value_ok(&temp) || temp.number <= hottest.number))
			continue;
		hottest = temp;
		from = generic->zones[i];
	}
	reading_put(reading, GPU_TEMP, hottest, PATHF(THERMAL_CLASS "/thermal_zone%d/temp", from));
}

void soc_read(struct device *device, struct reading *reading)
{
	struct generic *generic = device->data;

	if (!reading_wants(reading, GPU_UTIL) && !reading_wants(reading, GPU_TEMP) &&
	    !reading_wants_any(reading, GPU_FREQ, GPU_FREQ_MAX))
		return;
	if (!generic->searched)
		search(&device->gpu, generic);
	if (generic->devfreq[0])
		read_devfreq(device, reading, generic->devfreq);
	if (generic->devfreq[0] && reading_wants(reading, GPU_UTIL))
		read_devfreq_load(device, reading, generic->devfreq);
	if (generic->n_zones > 0 && reading_wants(reading, GPU_TEMP))
		read_zones(device, reading, generic);
}
