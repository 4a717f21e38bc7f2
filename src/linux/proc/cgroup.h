/* SPDX-License-Identifier: MIT */
/* What the text of /proc/PID/cgroup says about whom a process belongs to. */
#pragma once

#define CONTAINER_ID_LENGTH 64
#define CGROUP_NAME_SIZE 256

/* Each is empty if the text does not name one. */
struct cgroup {
	char container[CGROUP_NAME_SIZE]; /* the full id; for LXC and machined, the name */
	char pod[40];
	char unit[CGROUP_NAME_SIZE];
	char job[24];
};

/* TEXT may be anything, and is overwritten. */
void cgroup_parse(char *text, struct cgroup *cgroup);
