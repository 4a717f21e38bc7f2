/* SPDX-License-Identifier: MIT */
/* Any driver that has no file of its own here: whatever the kernel's common interfaces give. */
#include "drivers/generic.h"

#include "drivers/common/hwmon.h"
#include "drivers/common/rate.h"
#include "linux/proc/fdinfo.h"
#include "linux/sysroot.h"
#include "util/clock.h"
#include "util/parse.h"
#include "util/text.h"

#define FULL (100 * PERCENT)
#define V3D_STATS "gpu_stats"
#define NPU_BUSY "npu_busy_time_us"
#define ZONE_LIMIT 16
#define V3D_QUEUE_COUNT 4

struct generic {
	/* Found on the first reading. */
	bool searched;
	char devfreq[PATH_SIZE]; /* empty if the GPU has none */
	int zones[ZONE_LIMIT]; /* the N of thermal_zoneN */
	size_t n_zones;

	struct rate npu_busy;
	struct rate v3d_busy[V3D_QUEUE_COUNT];
};

static const struct {
	const char *name;
	enum gpu_field field;
} v3d_queues[V3D_QUEUE_COUNT] = {
	{ "bin", GPU_UTIL_RENDER },
	{ "render", GPU_UTIL_RENDER },
	{ "csd", GPU_UTIL_COMPUTE },
	{ "tfu", GPU_UTIL_COPY },
};

/* A job is booked when it ends, and the two clocks are read apart, so a share can pass 100 %. */
static struct value busy_share(struct rate *rate, struct value busy, int64_t units_a_second)
{
	struct value share = rate_update(rate, busy, 0, (double)FULL / (double)units_a_second);

	if (value_ok(&share))
		share.number = MIN(share.number, FULL);
	return share;
}

/* A row is the queue, a timestamp, its jobs and its busy time, between tabs. */
struct value v3d_parse_busy(const char *text, const char *name)
{
	const char *row = strstr(text, PATHF("\n%s\t", name));
	int64_t number = 0;

	if (!row)
		return value_missing(text_after(text, "queue") ? VALUE_UNSUPPORTED : VALUE_INVALID);
	row += 1 + strlen(name);
	for (int column = 0; column < 3; column++)
		if (*row != '\t' || parse_decimal(row + 1, 1, &number, &row) < 0 || number < 0)
			return value_missing(VALUE_INVALID);
	return *row && *row != '\n' ? value_missing(VALUE_INVALID) : value_number(number);
}

static void read_v3d(struct device *device, struct reading *reading)
{
	struct generic *generic = device->data;
	struct value loads[GPU_UTIL_COPY - GPU_UTIL + 1] = { 0 };
	const char *text;
	const int error = device_read_text(device, V3D_STATS, &text);

	for (size_t i = 0; i < V3D_QUEUE_COUNT; i++) {
		const struct value busy = error < 0 ? value_missing(device_reason(error))
						    : v3d_parse_busy(text, v3d_queues[i].name);
		const struct value share = busy_share(&generic->v3d_busy[i], busy, 1000 * SECOND);
		struct value *load = &loads[v3d_queues[i].field - GPU_UTIL];

		*load = value_busier(*load, share);
		loads[0] = value_busier(loads[0], share);
	}
	for (size_t i = 0; i < ARRAY_SIZE(loads); i++)
		reading_put(reading, GPU_UTIL + i, loads[i], V3D_STATS);
}

static void read_npu(struct device *device, struct reading *reading)
{
	struct generic *generic = device->data;
	const struct value share =
		busy_share(&generic->npu_busy, device_read_number(device, NPU_BUSY, 1), SECOND);

	reading_put(reading, GPU_UTIL, share, NPU_BUSY);
	reading_put(reading, GPU_UTIL_COMPUTE, share, NPU_BUSY);
}

/* A few drivers tell their load without a look at every client. */
static void read_device_load(struct device *device, struct reading *reading)
{
	const char *driver = device->gpu.driver;

	if (!reading_wants_any(reading, GPU_UTIL, GPU_UTIL_COPY))
		return;
	if (text_equal(driver, "v3d"))
		read_v3d(device, reading);
	else if (device->gpu.accel >= 0)
		read_npu(device, reading);
	else if (text_equal(driver, "gk20a") || text_equal(driver, "nvgpu"))
		reading_put(reading, GPU_UTIL, device_read_number(device, "load", PERCENT / 10),
			    "load");
}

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
		const char *file;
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

/* On a system on a chip the sensors belong to other devices: devfreq and the thermal zones. */
static void read_soc_sensors(struct device *device, struct reading *reading)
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

static const struct sensor sensors[] = {
	{ .field = GPU_POWER, .file = "power1_average", .hwmon = true },
	{ .field = GPU_POWER, .file = "power1_input", .hwmon = true },
	{ .field = GPU_POWER_LIMIT, .file = "power1_cap", .hwmon = true, .zero_is_absent = true },
	{ .field = GPU_POWER_LIMIT, .file = "power1_max", .hwmon = true, .zero_is_absent = true },
	{ .field = GPU_ENERGY, .file = "energy1_input", .hwmon = true },
	{ .field = GPU_VOLTAGE, .file = "in0_input", .hwmon = true, .zero_is_absent = true },
	{ .field = GPU_TEMP, .file = "temp1_input", .hwmon = true },
	/* nouveau slows down at the first of these; radeon has only the second. */
	{ .field = GPU_TEMP_LIMIT, .file = "temp1_max", .hwmon = true, .zero_is_absent = true },
	{ .field = GPU_TEMP_LIMIT, .file = "temp1_crit", .hwmon = true, .zero_is_absent = true },
	{ .field = GPU_FREQ, .file = "freq1_input", .hwmon = true },
};

/* The files of Intel's NPU driver. */
static const struct sensor npu_sensors[] = {
	{ .field = GPU_SYSMEM_USED, .file = "npu_memory_utilization" },
	{ .field = GPU_FREQ, .file = "npu_current_frequency_mhz", .scale = MEGAHERTZ },
	{ .field = GPU_FREQ_MAX, .file = "npu_max_frequency_mhz", .scale = MEGAHERTZ },
};

static void generic_read(struct device *device, struct reading *reading)
{
	if (!device->gpu.path[0])
		return;
	sensors_read(device, reading, sensors, ARRAY_SIZE(sensors));
	hwmon_read_fans(device, reading);
	if (device->gpu.accel >= 0)
		sensors_read(device, reading, npu_sensors, ARRAY_SIZE(npu_sensors));
	if (!device->gpu.on_pci && !device->gpu.display_only)
		read_soc_sensors(device, reading);
	read_device_load(device, reading);
}

bool generic_fdinfo_engines(const char *driver, unsigned int *engines)
{
	static const struct {
		const char *driver;
		unsigned int engines;
	} known[] = {
		{ "v3d", ENGINE_RENDER | ENGINE_COMPUTE | ENGINE_COPY },
		{ "panfrost", ENGINE_RENDER },
		{ "panthor", ENGINE_RENDER },
		{ "msm", ENGINE_RENDER },
		{ "msm_dpu", ENGINE_RENDER },
		{ "adreno", ENGINE_RENDER },
		{ "amdxdna", ENGINE_COMPUTE },
		{ "nouveau", 0 },
		{ "radeon", 0 },
		{ "intel_vpu", 0 },
		{ "asahi", 0 },
		{ "virtio_gpu", 0 },
		{ "virtio-pci", 0 },
		{ "vmwgfx", 0 },
	};

	for (size_t i = 0; i < ARRAY_SIZE(known); i++) {
		if (text_equal(driver, known[i].driver)) {
			*engines = known[i].engines;
			return true;
		}
	}
	*engines = ENGINES_ALL;
	return false;
}

const struct driver generic_driver = {
	.name = "generic",
	.data_size = sizeof(struct generic),
	.read = generic_read,
};
