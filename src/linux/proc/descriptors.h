/* SPDX-License-Identifier: MIT */
/* Which of a process's descriptors are GPU device nodes. Reading a link wakes nothing. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <sys/types.h>

#include "util/text.h"

enum node_kind {
	NODE_CARD = 1 << 0,
	NODE_RENDER = 1 << 1,
	NODE_ACCEL = 1 << 2,
	NODE_KFD = 1 << 3,
	NODE_NVIDIA = 1 << 4, /* /dev/nvidiaN */
	NODE_NVIDIA_COMPUTE = 1 << 5, /* /dev/nvidia-uvm, which CUDA opens */
	NODE_NVIDIA_OTHER = 1 << 6, /* /dev/nvidiactl and the like, and WSL's /dev/dxg */
	NODE_SOC = 1 << 7, /* /dev/mali0 and the like, of a chip maker's own driver */
};

#define NODES_DRM (NODE_CARD | NODE_RENDER | NODE_ACCEL)
#define NODES_NVIDIA (NODE_NVIDIA | NODE_NVIDIA_COMPUTE | NODE_NVIDIA_OTHER)

struct device_node {
	enum node_kind kind; /* 0 for any other file */
	int number; /* as sysfs has it; -1 for a kind that has none; opaque for NODE_SOC */
};

struct descriptor {
	int fd;
	struct device_node node;
};

/* A zeroed struct is empty. */
struct descriptors {
	pid_t holder; /* the thread whose directory has the descriptors */
	struct descriptor *list;
	size_t count;
	size_t capacity;
};

static inline bool node_equal(struct device_node a, struct device_node b)
{
	return a.kind == b.kind && a.number == b.number;
}

/* The NODE_SOC that the clients of a kernel DRIVER hold; its kind is 0 if there is none. */
struct device_node node_of_soc_driver(const char *driver);
/* The usual path of a NODE that descriptors_list() gave. */
void node_path(char path[PATH_SIZE], struct device_node node);

/*
 * Adds every DRM descriptor of the thread PID, and one for each other node.
 * Returns how many descriptors of any kind the thread has, or a negative errno.
 */
ssize_t descriptors_list(struct descriptors *descriptors, pid_t pid, bool real_procfs);
/* The same for a process whose first thread has ended, and so shows none. */
ssize_t descriptors_list_threads(struct descriptors *descriptors, pid_t pid);
/* Whether DESCRIPTOR is still open on the same node. */
bool descriptor_is_open(pid_t holder, const struct descriptor *descriptor);
void descriptors_free(struct descriptors *descriptors);
