/* SPDX-License-Identifier: MIT */
/* Memory regions, which both drivers report only through an ioctl on the render node. */
#pragma once

#include "drivers/common/ioctl.h"
#include "drivers/common/sysfs.h"
#include "drivers/reading.h"

#define TILE_LIMIT 2

struct memory_use {
	uint64_t total;
	uint64_t used;
};

struct memory_regions {
	struct memory_use device; /* summed over tiles */
	struct memory_use system;
	struct memory_use tiles[TILE_LIMIT];
	size_t n_tiles;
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

/* The memory in use, or why it is not known. */
struct value memory_used(const struct memory_use *use);
/* REGIONS must be zeroed, and gets what the driver answered. */
void memory_read(struct render_node *node, const struct memory_query *query, bool integrated,
		 struct device *device, struct reading *reading, struct memory_regions *regions);
void render_node_close(struct render_node *node);
