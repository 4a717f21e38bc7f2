/* SPDX-License-Identifier: MIT */
/*
 * A GPU as its driver sees it, inside a helper. One thread at a time uses a device, but several
 * devices may be read at once, so drivers keep no unguarded state outside DATA.
 *
 * A PATH is relative to the GPU's sysfs directory, unless it starts with a slash. Files stay open
 * and are read at most once a sample, so ask as often as is convenient; a file that is absent is
 * not looked for again. Failures are negative errnos.
 */
#pragma once

#include <stddef.h>
#include <sys/types.h>

#include "model/gpu.h"
#include "model/value.h"

struct device {
	struct gpu gpu;
	/* Runtime suspend is allowed: hold no device node or perf event that would prevent it. */
	bool may_sleep;
	/* The driver's own, zeroed at first and again after each close(). */
	void *data;
	/* What identity_peek() and pcie_read() have worked out for good; 0 until they have. */
	uint8_t type;
	uint8_t link_depth;
	bool driver_reads_link; /* so pcie_read() has nothing to add */

	struct file_cache *files;
	struct hwmon *hwmon;
};

/* The contents, NUL-terminated and valid until the next sample. -EFBIG over 64 KiB. */
ssize_t device_read_bytes(struct device *device, const char *path, const uint8_t **bytes);
/* The same up to the first NUL, without trailing blanks. An empty file is -EBADMSG. */
int device_read_text(struct device *device, const char *path, const char **text);
/* A decimal times SCALE, or the reason why not. */
struct value device_read_number(struct device *device, const char *path, int64_t scale);
/* Opens the render node, which wakes the GPU. The caller closes it. */
int device_open_render(const struct device *device);

/* What a negative errno from a sensor means. EPERM is a driver's "not now", not a denial. */
enum value_state device_reason(int error);

/* For the dispatcher, and for tests. */
void device_next_sample(struct device *device, bool is_probe);
/* Whether a file that could be read before has disappeared, as at an unbind or unplug. */
bool device_lost_a_file(const struct device *device);
/* Unlike sysfs, a copy can be replaced or moved while it is open. Whether it is time to look. */
bool device_needs_recheck(const struct device *device);
void device_close_files(struct device *device);
