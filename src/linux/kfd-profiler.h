/* SPDX-License-Identifier: MIT */
/* KFD's profiler ioctl, live or as a snapshot kept it. Any of these may block. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct kfd_profiler {
	int fd;
	unsigned int number;
	size_t first_argument;
	bool played_back; /* FD is then 0 or an error, and no descriptor */
	bool has_capability;
};

/* FD is a negative errno on failure; -EBADMSG, here and below, means a damaged snapshot. */
struct kfd_profiler kfd_profiler_open(void);
void kfd_profiler_close(struct kfd_profiler *profiler);
/* Sets the ioctl's number and layout. Returns 0, or -ENOTTY if KFD has no such ioctl. */
int kfd_profiler_find_ioctl(struct kfd_profiler *profiler);
/* Takes or releases the lock on a GPU's counters. Returns 0 or a negative errno. */
int kfd_profiler_set_lock(const struct kfd_profiler *profiler, uint32_t gpu_id, bool locked);
/* Looks for the ioctl, so that the snapshot being taken has KFD's answers. */
void kfd_profiler_capture(void);
