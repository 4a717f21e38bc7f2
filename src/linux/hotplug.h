/* SPDX-License-Identifier: MIT */
/* Tells a stream when GPUs may have come, gone, reset or rebound. Nothing here blocks. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Call this before discovery, so that nothing happens unseen in between. */
struct hotplug *hotplug_open(void);
void hotplug_close(struct hotplug *hotplug);

/* Calls CHANGED with the sysfs path of each of the kernel's events. Returns whether any came. */
bool hotplug_take_events(struct hotplug *hotplug, void (*changed)(const char *path, void *data),
			 void *data);
/*
 * Whether the directories that discovery reads have changed, at NOW on the monotonic clock. Lists
 * them only a few times a second. AWAITS_RETURN says that a known GPU is gone.
 */
bool hotplug_poll(struct hotplug *hotplug, int64_t now, bool awaits_return);
/* Before each later discovery: hotplug_poll() compares with the directories as they are now. */
void hotplug_rearm(struct hotplug *hotplug);

/* One of the kernel's events. */
struct uevent {
	const char *path; /* in /sys */
	const char *action;
	struct udev_device *device;
};

/* NULL if the event has no such KEY. */
const char *uevent_value(const struct uevent *uevent, const char *key);
/* Like hotplug_take_events(), but TAKE gets every event whole. */
void hotplug_take_uevents(struct hotplug *hotplug,
			  void (*take)(const struct uevent *uevent, void *data), void *data);
/* What to poll for those; -1 where none can come. */
int hotplug_fd(const struct hotplug *hotplug);
