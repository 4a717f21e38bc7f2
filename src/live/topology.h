/* SPDX-License-Identifier: MIT */
/* What a sample says of the GPUs' links and of the way between two GPUs. Touches no device. */
#pragma once

#include "live/gpu-list.h"

/* A selected GPU, and its row in the last sample. */
struct sampled_gpu {
	const struct gpu_entry *entry;
	const struct value *row;
};

/* The whole GPUs among ROWS, and then one that is zeroed. The caller frees the array. */
struct sampled_gpu *topology_gpus(const struct gpu_list *gpu_list, const struct table *rows);

/* The GPU's NVLink or xGMI links, if GPU_LINKS_LISTED was sampled. Returns their number. */
size_t topology_links(struct sampled_gpu gpu, const struct link **links);
/* Whether the card's slot hangs on a PCIe switch or on the CPU: an enum link_end. */
struct value topology_pcie_end(struct sampled_gpu gpu);
/* Bytes a second, one way, less the line code. */
struct value topology_pcie_speed(struct value generation, struct value lanes);

/* Adds the fields for topology_route(). Without WITH_SPEED, a route's speed is not to be used. */
void topology_needs(struct field_set *fields, bool with_speed);
struct peer topology_route(struct sampled_gpu from, struct sampled_gpu to);
