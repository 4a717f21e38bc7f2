/* SPDX-License-Identifier: MIT */
/* The variables that hide GPUs from a program, read as CUDA, ROCm and Level Zero read them. */
#pragma once

#include "model/table.h"

/* A GPU that has no partitions, or one partition. */
struct usable_device {
	const struct value *row;
	const struct value *gpu; /* the whole GPU's row, which may be ROW */
	int kfd_place; /* -1 if KFD does not list it */
};

struct device_list {
	struct usable_device *devices; /* those whose nodes this process may open, by index */
	size_t count;
	bool machine_has_nvidia;
};

/* Drops the devices that the variables hide. Dies if it cannot tell which those are. */
void visible_devices_apply(struct device_list *list);
/* For a message: appends " NAME='value'" for each variable that is set. */
void visible_devices_describe(struct buffer *out);
