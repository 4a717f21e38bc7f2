/* SPDX-License-Identifier: MIT */
#include "drivers/common/hwmon.h"

#include "linux/sysroot.h"
#include "util/alloc.h"
#include "util/parse.h"
#include "util/text.h"

#define FAN_LIMIT 8

struct channel {
	char kind[12]; /* "temp" */
	int number;
	bool label_was_read;
	char label[32];
};

/* An answer of hwmon_path(), kept so that the question costs nothing the next time. */
struct lookup {
	char *file;
	char *label;
	char *path;
};

struct hwmon {
	char directory[48]; /* empty if there is none */
	bool channels_were_listed;
	struct channel *channels; /* those with a label */
	size_t n_channels;
	struct lookup *lookups;
	size_t n_lookups;
};

/* A driver may have more directories, one for each tile, with names that end in _gt0 and so on. */
static bool is_of_one_tile(const struct device *device, int number)
{
	char name[64];

	return sysroot_read(PATHF("%s/hwmon/hwmon%d/name", device->gpu.path, number), name,
			    sizeof(name)) == 0 &&
	       strstr(name, "_gt");
}

static struct hwmon *find_hwmon(const struct device *device)
{
	struct hwmon *hwmon = xcalloc(1, sizeof(*hwmon));
	AUTO(closedirp) DIR *dir = NULL;
	int best = -1;

	if (device->gpu.path[0])
		dir = sysroot_opendir(PATHF("%s/hwmon", device->gpu.path));
	for (const struct dirent *entry; dir && (entry = readdir(dir));) {
		const int number = parse_numbered_name(entry->d_name, "hwmon");

		if (number < 0)
			continue;
		if (best < 0 || is_of_one_tile(device, best) ||
		    (number < best && !is_of_one_tile(device, number)))
			best = number;
	}
	if (best >= 0)
		snprintf(hwmon->directory, sizeof(hwmon->directory), "hwmon/hwmon%d", best);
	return hwmon;
}

static void list_channels(const struct device *device, struct hwmon *hwmon)
{
	AUTO(closedirp)
	DIR *dir = sysroot_opendir(PATHF("%s/%s", device->gpu.path, hwmon->directory));
	size_t capacity = 0;

	hwmon->channels_were_listed = true;
	for (const struct dirent *entry; dir && (entry = readdir(dir));) {
		const size_t kind_length = strcspn(entry->d_name, "0123456789");
		struct channel channel = { 0 };
		const char *rest;
		int64_t number;

		if (kind_length >= sizeof(channel.kind) ||
		    parse_decimal(entry->d_name + kind_length, 1, &number, &rest) < 0 ||
		    number > INT16_MAX || !text_equal(rest, "_label"))
			continue;
		memcpy(channel.kind, entry->d_name, kind_length);
		channel.number = number;
		hwmon->channels = xreserve(hwmon->channels, &capacity, hwmon->n_channels + 1,
					   sizeof(channel));
		hwmon->channels[hwmon->n_channels++] = channel;
	}
}

/* The lowest channel of KIND that carries LABEL, or -1. Reads only that kind's labels. */
static int find_channel(const struct device *device, const char *kind, const char *label)
{
	struct hwmon *hwmon = device->hwmon;
	int found = -1;

	if (!hwmon->channels_were_listed)
		list_channels(device, hwmon);
	for (size_t i = 0; i < hwmon->n_channels; i++) {
		struct channel *channel = &hwmon->channels[i];

		if (!text_equal(channel->kind, kind) || (found >= 0 && found < channel->number))
			continue;
		if (!channel->label_was_read &&
		    sysroot_read(PATHF("%s/%s/%s%d_label", device->gpu.path, hwmon->directory, kind,
				       channel->number),
				 channel->label, sizeof(channel->label)) < 0)
			channel->label[0] = '\0';
		channel->label_was_read = true;
		if (text_equal(channel->label, label))
			found = channel->number;
	}
	return found;
}

static char *resolve(const struct device *device, const char *file, const char *label)
{
	const char *directory = device->hwmon->directory;
	const char *mark = strchr(file, '#');

	if (!mark)
		return xasprintf("%s/%s", directory, file);

	AUTO(freep) char *kind = xstrndup(file, mark - file);
	const int number = find_channel(device, kind, label);
	return number < 0 ? NULL : xasprintf("%s/%s%d%s", directory, kind, number, mark + 1);
}

const char *hwmon_path(struct device *device, const char *file, const char *label)
{
	if (!device->hwmon)
		device->hwmon = find_hwmon(device);

	struct hwmon *hwmon = device->hwmon;
	if (!hwmon->directory[0])
		return NULL;
	label = label ?: "";
	for (size_t i = 0; i < hwmon->n_lookups; i++)
		if (text_equal(hwmon->lookups[i].file, file) &&
		    text_equal(hwmon->lookups[i].label, label))
			return hwmon->lookups[i].path;

	char *path = resolve(device, file, label);
	hwmon->lookups = xreallocarray(hwmon->lookups, hwmon->n_lookups + 1, sizeof(struct lookup));
	hwmon->lookups[hwmon->n_lookups++] = (struct lookup){ xstrdup(file), xstrdup(label), path };
	return path;
}

void hwmon_read_margin(struct device *device, struct reading *reading, const char *limit)
{
	const int last_channel =
		3; /* the edge or package, the hotspot and the memory are within it */
	struct value least = value_missing(VALUE_UNSUPPORTED);

	if (!reading_wants(reading, GPU_TEMP_MARGIN))
		return;
	for (int channel = 1; channel <= last_channel; channel++) {
		struct sensor sensor = { .hwmon = true,
					 .zero_is_absent = true,
					 .file = PATHF("temp%d_%s", channel, limit) };
		const struct value top = sensor_read(device, &sensor, NULL);

		/* Drivers print placeholders far outside this range for a limit that they lack. */
		if (top.state == VALUE_UNSUPPORTED ||
		    (value_ok(&top) && (top.number < 40 * DEGREE || top.number > 150 * DEGREE)))
			continue;
		sensor.file = PATHF("temp%d_input", channel);

		struct value margin = value_ok(&top) ? sensor_read(device, &sensor, NULL) : top;

		if (margin.state == VALUE_UNSUPPORTED)
			continue;
		if (value_ok(&margin) &&
		    __builtin_sub_overflow(top.number, margin.number, &margin.number))
			margin = value_missing(VALUE_INVALID);
		if (!value_ok(&margin)) {
			least = margin;
			break;
		}
		if (!value_ok(&least) || margin.number < least.number)
			least = margin;
	}
	reading_put(reading, GPU_TEMP_MARGIN, least,
		    PATHF("hwmon: the least of temp*_%s minus temp*_input", limit));
}

void hwmon_free(struct hwmon *hwmon)
{
	if (!hwmon)
		return;
	for (size_t i = 0; i < hwmon->n_lookups; i++) {
		free(hwmon->lookups[i].file);
		free(hwmon->lookups[i].label);
		free(hwmon->lookups[i].path);
	}
	free(hwmon->lookups);
	free(hwmon->channels);
	free(hwmon);
}

/* Against hwmon's rules, nouveau has a pwm1 in percent, and prints an errno as the reading. */
static bool is_nouveau(const struct device *device)
{
	return text_equal(device->gpu.driver, "nouveau");
}

struct value sensor_read(struct device *device, const struct sensor *sensor, const char **path)
{
	const char *file =
		sensor->hwmon ? hwmon_path(device, sensor->file, sensor->label) : sensor->file;

	if (path)
		*path = file ?: "";
	if (!file)
		return value_missing(VALUE_UNSUPPORTED);

	const struct value value = device_read_number(device, file, sensor->scale ?: 1);
	if (value_ok(&value) && !value.number && sensor->zero_is_absent)
		return value_missing(VALUE_UNSUPPORTED);
	if (value_ok(&value) && value.number < 0 && is_nouveau(device))
		return value_missing(VALUE_INVALID);
	return value;
}

void sensors_read(struct device *device, struct reading *reading, const struct sensor *sensors,
		  size_t n_sensors)
{
	for (const struct sensor *sensor = sensors; sensor < sensors + n_sensors; sensor++) {
		const char *path;

		if (!reading_wants(reading, sensor->field))
			continue;
		const struct value value = sensor_read(device, sensor, &path);
		reading_put(reading, sensor->field, value, path);
	}
}

static void read_fastest_fan(struct device *device, struct reading *reading)
{
	struct value fastest = value_missing(VALUE_UNSUPPORTED);
	const char *source = NULL;

	for (int fan = 1; fan <= FAN_LIMIT; fan++) {
		char file[] = "fan0_input";
		const char *path;

		file[3] += fan;
		const struct value speed =
			sensor_read(device, &(struct sensor){ .file = file, .hwmon = true }, &path);
		if (speed.state == VALUE_UNSUPPORTED) {
			if (fan > 1)
				break;
			continue;
		}
		/* The fan that could not be read may be the fastest. */
		if (!value_ok(&speed)) {
			reading_put(reading, GPU_FAN_RPM, speed, path);
			return;
		}
		if (!source || speed.number > fastest.number) {
			fastest = speed;
			source = path;
		}
	}
	reading_put(reading, GPU_FAN_RPM, fastest, source);
}

void hwmon_read_fans(struct device *device, struct reading *reading)
{
	if (reading_wants(reading, GPU_FAN_RPM))
		read_fastest_fan(device, reading);
	if (!reading_wants(reading, GPU_FAN))
		return;

	const char *path;
	struct value pwm =
		sensor_read(device, &(struct sensor){ .file = "pwm1", .hwmon = true }, &path);
	const int64_t full = is_nouveau(device) ? 100 : 255;

	if (value_ok(&pwm))
		pwm = pwm.number < 0 || pwm.number > full
			      ? value_missing(VALUE_INVALID)
			      : value_number(pwm.number * 100 * PERCENT / full);
	reading_put(reading, GPU_FAN, pwm, path);
}
