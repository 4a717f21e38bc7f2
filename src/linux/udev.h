/* SPDX-License-Identifier: MIT */
/* libudev, loaded on first use: most commands never need it, and a machine may not have it. */
#pragma once

struct udev;
struct udev_device;
struct udev_hwdb;
struct udev_list_entry;
struct udev_monitor;

/* X(result, name, parameters). udev.c checks these against the library's header. */
/* clang-format off */
#define LIBUDEV_FUNCTIONS(X) \
	X(struct udev *, new, void) \
	X(struct udev *, unref, struct udev *) \
	X(const char *, device_get_action, struct udev_device *) \
	X(const char *, device_get_property_value, struct udev_device *, const char *) \
	X(const char *, device_get_syspath, struct udev_device *) \
	X(struct udev_device *, device_unref, struct udev_device *) \
	X(struct udev_list_entry *, hwdb_get_properties_list_entry, struct udev_hwdb *, const char *, unsigned int) \
	X(struct udev_hwdb *, hwdb_new, struct udev *) \
	X(struct udev_hwdb *, hwdb_unref, struct udev_hwdb *) \
	X(struct udev_list_entry *, list_entry_get_by_name, struct udev_list_entry *, const char *) \
	X(const char *, list_entry_get_value, struct udev_list_entry *) \
	X(int, monitor_enable_receiving, struct udev_monitor *) \
	X(int, monitor_filter_add_match_subsystem_devtype, struct udev_monitor *, const char *, const char *) \
	X(int, monitor_get_fd, struct udev_monitor *) \
	X(struct udev_monitor *, monitor_new_from_netlink, struct udev *, const char *) \
	X(struct udev_device *, monitor_receive_device, struct udev_monitor *) \
	X(struct udev_monitor *, monitor_unref, struct udev_monitor *)
/* clang-format on */

struct libudev {
/* NOLINTNEXTLINE(bugprone-macro-parentheses) */
#define DECLARE(result, name, ...) result (*name)(__VA_ARGS__);
	LIBUDEV_FUNCTIONS(DECLARE)
#undef DECLARE
};

/* NULL if there is no library with all of these functions. */
const struct libudev *libudev_load(void);
