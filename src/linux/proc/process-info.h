/* SPDX-License-Identifier: MIT */
/* Who a process is: its user, its names and its place in the cgroup tree. */
#pragma once

#include <sys/types.h>

#include "model/value.h"
#include "util/buffer.h"

#define COMMAND_LIMIT 4096

enum detail {
	DETAIL_UID,
	DETAIL_USER,
	DETAIL_COMM,
	DETAIL_COMMAND,
	DETAIL_ARGV0,
	DETAIL_CONTAINER,
	DETAIL_POD,
	DETAIL_UNIT,
	DETAIL_JOB,
	DETAIL_COUNT,
};

#define DETAIL_BIT(detail) (1U << (detail))

/* Zeroed, it knows nothing. The number of any value but the uid is an offset into TEXT. */
struct details {
	struct value values[DETAIL_COUNT];
	struct buffer text; /* printable strings, each with its NUL */
};

/*
 * Reads the WANTED details, a mask of DETAIL_BITs; it may block. A user's name that DETAILS
 * already has is not looked up again.
 */
void details_read(struct details *details, pid_t pid, unsigned int wanted);
void details_copy(struct details *to, const struct details *from);
void details_free(struct details *details);
