/* SPDX-License-Identifier: MIT */
/* Questions to a GPU's driver, without the cost of loading libdrm. Failures are negative errnos. */
#pragma once

/* Tries again when the driver was interrupted. */
int ioctl_call(int fd, unsigned long request, void *argument);
