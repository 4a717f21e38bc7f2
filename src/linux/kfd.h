/* SPDX-License-Identifier: MIT */
/* The GPUs as KFD, the ROCm compute driver, numbers them. Reading its topology wakes nothing. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "model/gpu.h"

#define KFD_DIRECTORY "/sys/class/kfd/kfd"
#define KFD_PROCESSES KFD_DIRECTORY "/proc"

/* A GPU, or one compute partition of it. */
struct kfd_node {
	int number; /* the N of topology/nodes/N */
	uint32_t gpu_id; /* names the node under proc/ and in ioctls; 0 if it could not be read */
	struct pci_address address;
	int partition; /* the place on the GPU, from 0; -1 for a whole GPU */
	int render; /* the N of renderDN, or -1 */
	uint32_t target; /* the compiler target: 90402 is gfx942; 0 if unknown */
	uint32_t n_dies; /* XCCs, the node's graphics dies; 0 if unknown */
	uint16_t device_id; /* 0 if unknown */
	int64_t memory; /* the bytes in its memory bank; 0 if unknown */
	uint64_t unique_id; /* 0 if the node has none */
};

struct kfd_topology {
	struct kfd_node *nodes; /* in KFD's order, without CPUs */
	size_t n_nodes;
	size_t n_denied; /* nodes left out because the device cgroup hides them */
};

/* Returns 0, or a negative errno and no nodes: -ENOENT without KFD. */
int kfd_topology_read(struct kfd_topology *topology);
/* The same without telling partitions from GPUs, which may read a register. */
int kfd_nodes_read(struct kfd_topology *topology);
void kfd_topology_free(struct kfd_topology *topology);

/* The GPU's first node, or NULL if there is none. */
const struct kfd_node *kfd_find_address(const struct kfd_topology *topology,
					const struct pci_address *address);

/* The bytes that all ROCm processes, anyone's, have allocated on NODE; or a negative errno. */
int64_t kfd_memory_allocated(const struct kfd_node *node);

/* Fills NODE from the text of its properties file. Returns false if the node is no GPU. */
bool kfd_parse_properties(const char *text, struct kfd_node *node);
/* The number on the line "NAME number" of such a text, if there is one and it is at most LIMIT. */
bool kfd_property(const char *text, const char *name, uint64_t limit, uint64_t *number);
