/* SPDX-License-Identifier: MIT */
/* The events in /dev/kmsg. The kernel answers from memory, so the main process may read it. */
#pragma once

#include "events/event.h"
#include "linux/sysroot.h"
#include "live/gpu-list.h"

#define KERNEL_LOG_PATH "/dev/kmsg"
/* In a snapshot: the time that the uptimes of its records count from, and the uptime then. */
#define KERNEL_LOG_UPTIME SYSROOT_ANSWERS "/uptime"
#define KERNEL_LOG_BOOT_TIME SYSROOT_ANSWERS "/boot-time"

/* Set the first two, and zero the rest. An open log must not move. */
struct kernel_log {
	const struct gpu_list *gpu_list;
	bool is_followed; /* more may come, so half a line in a sysroot's file is left for later */

	FILE *file;
	bool is_device;
	int error; /* a negative errno, once the log could not be opened or read */
	bool has_caught_up;
	int64_t next_sequence;
	int64_t n_lost; /* records that the kernel overwrote before they were read */
	char *line;
	size_t capacity;
	char block[16384];

	/* Of the last kernel_log_read(). */
	int64_t boot_time;
	int64_t uptime;
};

/* Returns the log's error. */
int kernel_log_open(struct kernel_log *log);
/*
 * Gives TAKE each event of a GPU in the records that are new, with the LENGTH of its message that
 * the pattern needed. Never blocks.
 */
void kernel_log_read(struct kernel_log *log,
		     void (*take)(void *context, const struct event *event, size_t length),
		     void *context);
/* Says on stderr how many records have been lost since the last call, if any. */
void kernel_log_report_loss(struct kernel_log *log);
/* Why values from the log are missing, after an error. */
struct value kernel_log_failure(const struct kernel_log *log);
void kernel_log_close(struct kernel_log *log);

/* Makes EVENT one of GPU number INDEX. */
void event_set_gpu(struct event *event, const struct gpu_list *gpu_list, size_t index);
/* Gives EVENT, which is from another source than the log, the present time. */
void event_set_now(struct event *event);
