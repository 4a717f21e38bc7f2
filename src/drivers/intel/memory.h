/* SPDX-License-Identifier: MIT */
/* Memory regions, which both drivers report only through an ioctl on the render node. */
#pragma once

#include "drivers/common/ioctl.h"
#include "drivers/common/sysfs.h"
#include "drivers/reading.h"

struct memory_use {
	uint64_t total;
	uint64_t used;
};

struct memory_regions {
	struct memory_use device; /* summed over tiles */
	struct memory_use system;
	bool tracks_system;
};

struct memory_query {
	struct ioctl_query ioctl;
	int (*decode)(const void *reply, size_t length, struct memory_regions *regions);
};

extern const struct memory_query i915_memory_query;
extern const struct memory_query xe_memory_query;

/* A zeroed node is closed. */
struct render_node {
	bool open;
	int fd;
	int lasting_error; /* not worth another try */
};

void memory_read(struct render_node *node, const struct memory_query *query, bool integrated,
		 struct device *device, struct reading *reading);
void render_node_close(struct render_node *node);
