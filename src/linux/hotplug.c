/* SPDX-License-Identifier: MIT */
#include "linux/hotplug.h"

#include "linux/sysroot.h"
#include "linux/udev.h"
#include "util/alloc.h"
#include "util/clock.h"
#include "util/text.h"

#define LISTING_PERIOD (250 * MILLISECOND)

static const char *const watched[] = { "/sys/class/drm", "/sys/class/accel",
				       "/sys/bus/pci/devices" };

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
};

static void start_monitor(struct hotplug *hotplug)
{
	static const char *const subsystems[] = { "drm", "accel", "pci", "hwmon" };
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

void hotplug_rearm(struct hotplug *hotplug)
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
	hotplug_rearm(hotplug);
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
static bool changes_device(const struct libudev *libudev, struct udev_device *event)
{
	return !text_equal(libudev->device_get_action(event) ?: "", "change") ||
	       libudev->device_get_property_value(event, "RESET") ||
	       libudev->device_get_property_value(event, "WEDGED");
}

bool hotplug_take_events(struct hotplug *hotplug, void (*changed)(const char *path, void *data),
			 void *data)
{
	const struct libudev *libudev = hotplug->libudev;
	bool any = false;

	for (struct udev_device *event;
	     hotplug->monitor && (event = libudev->monitor_receive_device(hotplug->monitor));
	     libudev->device_unref(event)) {
		if (!changes_device(libudev, event))
			continue;
		any = true;
		changed(libudev->device_get_syspath(event) ?: "", data);
	}
	return any;
}

bool hotplug_poll(struct hotplug *hotplug, int64_t now, bool awaits_return)
{
	if (now < hotplug->list_at)
		return false;
	hotplug->list_at = now + LISTING_PERIOD;
	/* A driver that makes no node can come back without changing any listing. */
	return (awaits_return && !hotplug->monitor) ||
	       take_fingerprint(hotplug) != hotplug->fingerprint;
}

const char *uevent_value(const struct uevent *uevent, const char *key)
{
	return libudev_load()->device_get_property_value(uevent->device, key);
}

void hotplug_take_uevents(struct hotplug *hotplug,
			  void (*take)(const struct uevent *uevent, void *data), void *data)
{
	const struct libudev *libudev = hotplug->libudev;

	for (struct udev_device *event;
	     hotplug->monitor && (event = libudev->monitor_receive_device(hotplug->monitor));
	     libudev->device_unref(event))
		/* udevadm trigger has the kernel tell of what has not happened. */
		if (!libudev->device_get_property_value(event, "SYNTH_UUID"))
			take(&(struct uevent){ libudev->device_get_syspath(event) ?: "",
					       libudev->device_get_action(event) ?: "", event },
			     data);
}

int hotplug_fd(const struct hotplug *hotplug)
{
	return hotplug->monitor ? hotplug->libudev->monitor_get_fd(hotplug->monitor) : -1;
}
