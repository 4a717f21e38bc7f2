/* SPDX-License-Identifier: MIT */
#include "linux/hotplug.h"

#include "linux/sysroot.h"
#include "linux/udev.h"
#include "util/alloc.h"
#include "util/clock.h"
#include "util/text.h"

#define LISTING_PERIOD (250 * MILLISECOND)
#define SETTLING_TIME (2 * SECOND)

static const char watched[][24] = { "/sys/class/drm", "/sys/class/accel", "/sys/bus/pci/devices" };

/*
 * The kernel's events are prompt and tell of resets, but they reach neither a sysroot nor many
 * containers. So the directories that discovery reads are also listed now and then.
 */
struct hotplug {
	const struct libudev *libudev; /* NULL under a sysroot, or if there is none */
	struct udev *udev;
	struct udev_monitor *monitor;
	DIR *directories[ARRAY_SIZE(watched)];
	uint64_t fingerprint;
	int64_t list_at;
	int64_t settled_at; /* 0 unless an entry is settling */
};

static void start_monitor(struct hotplug *hotplug)
{
	static const char subsystems[][8] = { "drm", "accel", "pci", "hwmon" };
	const struct libudev *libudev = hotplug->libudev = libudev_load();

	if (!libudev)
		return;
	hotplug->udev = libudev->new ();
	if (hotplug->udev)
		hotplug->monitor = libudev->monitor_new_from_netlink(hotplug->udev, "kernel");
	if (!hotplug->monitor)
		return;
	for (size_t i = 0; i < ARRAY_SIZE(subsystems); i++)
		libudev->monitor_filter_add_match_subsystem_devtype(hotplug->monitor, subsystems[i],
								    NULL);
	if (libudev->monitor_enable_receiving(hotplug->monitor) < 0)
		hotplug->monitor = libudev->monitor_unref(hotplug->monitor);
}

static uint64_t take_fingerprint(const struct hotplug *hotplug)
{
	uint64_t sum = 0;

	for (size_t i = 0; i < ARRAY_SIZE(watched); i++) {
		DIR *dir = hotplug->directories[i];

		if (!dir)
			continue;
		rewinddir(dir);
		/* A node that was removed and made again has another inode. */
		for (const struct dirent *entry; (entry = readdir(dir));)
			sum += text_hash(entry->d_name) * (2 * (uint64_t)entry->d_ino + 1);
	}
	return sum;
}

static void watch_directories(struct hotplug *hotplug)
{
	for (size_t i = 0; i < ARRAY_SIZE(watched); i++) {
		closedirp(&hotplug->directories[i]);
		hotplug->directories[i] = sysroot_opendir(watched[i]);
	}
	hotplug->fingerprint = take_fingerprint(hotplug);
}

struct hotplug *hotplug_open(void)
{
	struct hotplug *hotplug = xcalloc(1, sizeof(*hotplug));

	if (sysroot_is_live())
		start_monitor(hotplug);
	watch_directories(hotplug);
	return hotplug;
}

void hotplug_close(struct hotplug *hotplug)
{
	if (!hotplug)
		return;
	for (size_t i = 0; i < ARRAY_SIZE(watched); i++)
		closedirp(&hotplug->directories[i]);
	if (hotplug->libudev) {
		hotplug->libudev->monitor_unref(hotplug->monitor);
		hotplug->libudev->unref(hotplug->udev);
	}
	free(hotplug);
}

/* A screen being plugged in is a "change" too, and means nothing here. */
static bool is_upheaval(const struct libudev *libudev, struct udev_device *event)
{
	return !text_equal(libudev->device_get_action(event) ?: "", "change") ||
	       libudev->device_get_property_value(event, "RESET") ||
	       libudev->device_get_property_value(event, "WEDGED");
}

static bool take_events(struct hotplug *hotplug, struct gpu_list *gpu_list)
{
	const struct libudev *libudev = hotplug->libudev;
	bool any = false;

	for (struct udev_device *event;
	     hotplug->monitor && (event = libudev->monitor_receive_device(hotplug->monitor));
	     libudev->device_unref(event)) {
		if (!is_upheaval(libudev, event))
			continue;
		any = true;
		for (size_t i = 0; i < gpu_list->n_entries; i++) {
			struct entry *entry = &gpu_list->entries[i];
			const char *rest = text_after(libudev->device_get_syspath(event) ?: "",
						      entry->gpu.path);

			if (entry->gpu.path[0] && rest && (!*rest || *rest == '/'))
				entry->generation++;
		}
	}
	return any;
}

static bool listing_calls_for_a_look(struct hotplug *hotplug, const struct gpu_list *gpu_list,
				     int64_t now)
{
	if (now < hotplug->list_at)
		return false;
	hotplug->list_at = now + LISTING_PERIOD;
	/* A driver that makes no node can come back without changing any listing. */
	for (size_t i = 0; i < gpu_list->n_entries && !hotplug->monitor; i++)
		if (!gpu_list->entries[i].present)
			return true;
	return take_fingerprint(hotplug) != hotplug->fingerprint;
}

/* Without events, nothing else says that a new driver has finished adding its sensors. */
static bool finish_settling(struct hotplug *hotplug, struct gpu_list *gpu_list, int64_t now)
{
	if (!hotplug->settled_at || now < hotplug->settled_at)
		return false;
	hotplug->settled_at = 0;
	for (size_t i = 0; i < gpu_list->n_entries; i++) {
		gpu_list->entries[i].generation += gpu_list->entries[i].settling;
		gpu_list->entries[i].settling = false;
	}
	return true;
}

bool hotplug_update(struct hotplug *hotplug, struct gpu_list *gpu_list)
{
	const int64_t now = clock_monotonic();
	const bool had_events = take_events(hotplug, gpu_list);
	const bool settled = finish_settling(hotplug, gpu_list, now);

	if (!had_events && !settled && !listing_calls_for_a_look(hotplug, gpu_list, now))
		return false;

	watch_directories(hotplug);
	if (!gpu_list_discover(gpu_list))
		return had_events || settled;
	if (!had_events)
		hotplug->settled_at = now + SETTLING_TIME;
	return true;
}
