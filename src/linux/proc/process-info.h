/* SPDX-License-Identifier: MIT */
/* Who a process is: its user, its names and its place in the cgroup tree. */
#pragma once

#include <sys/types.h>

#include "model/value.h"
#include "util/buffer.h"

#define COMMAND_LIMIT 4096

enum process_detail {
	DETAIL_UID,
	DETAIL_USER,
	DETAIL_COMM,
	DETAIL_COMMAND,
	DETAIL_ARGV0,
	DETAIL_CONTAINER,
	DETAIL_POD,
	DETAIL_POD_NAME,
	DETAIL_POD_NAMESPACE,
	DETAIL_UNIT,
	DETAIL_JOB,
	DETAIL_COUNT,
};

#define DETAIL_BIT(detail) (1U << (detail))

/* A zeroed struct knows nothing. The number of any value but the uid is an offset into TEXT. */
struct process_info {
	struct value values[DETAIL_COUNT];
	struct buffer text; /* printable strings, each with its NUL */
};

/*
 * Reads the WANTED details, a mask of DETAIL_BITs. May block. A user's name that DETAILS
 * already has is not looked up again.
 */
void process_info_read(struct process_info *details, pid_t pid, unsigned int wanted);
void process_info_copy(struct process_info *to, const struct process_info *from);
void process_info_free(struct process_info *details);
