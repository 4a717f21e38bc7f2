/* SPDX-License-Identifier: MIT */
#include "drivers/ioctl.h"

#include <errno.h>
#include <sys/ioctl.h>

int ioctl_call(int fd, unsigned long request, void *argument)
{
	while (ioctl(fd, request, argument) < 0)
		if (errno != EINTR && errno != EAGAIN)
			return -errno;
	return 0;
}
