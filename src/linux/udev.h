/* SPDX-License-Identifier: MIT */
/* libudev, loaded on first use: most commands never need it, and a machine may not have it. */
#pragma once

#include <libudev.h>

#define LIBUDEV_FUNCTIONS(X)                          \
	X(new)                                        \
	X(unref)                                      \
	X(device_get_action)                          \
	X(device_get_property_value)                  \
	X(device_get_syspath)                         \
	X(device_unref)                               \
	X(hwdb_get_properties_list_entry)             \
	X(hwdb_new)                                   \
	X(hwdb_unref)                                 \
	X(list_entry_get_by_name)                     \
	X(list_entry_get_value)                       \
	X(monitor_enable_receiving)                   \
	X(monitor_filter_add_match_subsystem_devtype) \
	X(monitor_get_fd)                             \
	X(monitor_new_from_netlink)                   \
	X(monitor_receive_device)                     \
	X(monitor_unref)

struct libudev {
#define DECLARE(name) __typeof__(udev_##name) *name; /* NOLINT(bugprone-macro-parentheses) */
	LIBUDEV_FUNCTIONS(DECLARE)
#undef DECLARE
};

/* NULL if there is no library with all of these functions. */
const struct libudev *libudev_load(void);
