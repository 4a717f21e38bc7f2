/* SPDX-License-Identifier: MIT */
/* The test driver's ioctls. Their numbers start at DRM_COMMAND_BASE. */
#pragma once

#include <linux/ioctl.h>
#include <linux/types.h>

/* Queues a job of that many nanoseconds on the client's render engine. */
#define DRM_IOCTL_EDUGPU_SUBMIT _IOW('d', 0x40, __u64)
/* Gives the client that many more bytes of device memory. */
#define DRM_IOCTL_EDUGPU_ALLOCATE _IOW('d', 0x41, __u64)
