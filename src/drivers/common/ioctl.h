/* SPDX-License-Identifier: MIT */
/* Questions to a GPU's driver, without the cost of loading libdrm. Failures are negative errnos. */
#pragma once

#include "drivers/common/sysfs.h"

/* Tries again when the driver was interrupted. */
int ioctl_call(int fd, unsigned long request, void *argument);

struct ioctl_query {
	const char *name;
	/* Makes the calls, and returns how many bytes of REPLY, which is zeroed, the driver filled.
	 */
	int (*ask)(int fd, void *reply, size_t size);
};

/*
 * Puts QUERY to the render node, which is opened if *FD is negative and is the caller's to close.
 * A snapshot keeps the answer and plays it back, so trust neither REPLY nor the returned length,
 * except that it is at most SIZE. A damaged answer is -EBADMSG.
 */
int ioctl_ask(const struct device *device, const struct ioctl_query *query, int *fd, void *reply,
	      size_t size);
