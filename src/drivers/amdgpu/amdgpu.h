/* SPDX-License-Identifier: MIT */
/* What the files of the amdgpu driver share. */
#pragma once

#include "drivers/amdgpu/metrics.h"
#include "drivers/common/links.h"
#include "drivers/driver.h"
#include "linux/kfd.h"

#define VENDOR_AMD_CPU 0x1022
#define METRICS_FILE "gpu_metrics"
/* No running APU draws less. Such a figure is from firmware that counts in W, taken for mW. */
#define LEAST_APU_POWER (WATT * 3 / 10)

/* The kinds of chip whose files need different care. */
enum amd_family {
	AMD_OTHER,
	AMD_VAN_GOGH,
	AMD_RAPHAEL, /* the small GPU of a desktop Ryzen, from the 7000 series on */
	AMD_VEGA10,
	AMD_VEGA12,
	AMD_VEGA20,
	AMD_NAVI,
	AMD_MI100,
	AMD_MI200,
	AMD_MI300,
	AMD_MI300A,
};

/* What KFD knows of one GPU: a node for each compute partition, or one for all of it. */
struct amd_nodes {
	struct kfd_node at[PARTITION_LIMIT];
	size_t count;
	enum value_state state; /* the reason why there is none */
};

struct amd_residencies {
	bool started;
	struct value ticks;
	struct value held[RESIDENCY_COUNT];
};

/* One xGMI link in KFD's graph. */
struct amd_edge {
	struct value end, speed;
	struct pci_address peer;
};

/* What KFD's graph says of one GPU's links and peers. */
struct amd_graph {
	bool was_read;
	struct value generation;
	struct value outcome; /* missing, with the reason, unless the lists are whole */
	struct amd_edge links[GPU_LINK_LIMIT];
	struct peer peers[GPU_PEER_LIMIT];
	uint32_t n_links, n_peers;
};

struct amdgpu {
	struct amd_residencies residencies;
	int64_t power_cap; /* as last read; 0 until a draw has called for it */
	struct amd_graph graph;
	struct link_rates link_rates;
	struct rate all_tx, all_rx;

	/* From the ioctl, which is tried once. */
	bool asked;
	struct value top_clock;
	struct value top_memory_clock;
};

extern const struct vendor amd_vendor;

enum amd_family amd_family(const struct gpu *gpu);
/* Wakes nothing, and holds whichever driver is bound. */
bool amd_is_apu(struct device *device);
bool amd_kfd_uses_system_memory(const struct gpu *gpu, const struct kfd_node *node);

/* Wakes nothing. */
void amd_find_nodes(struct device *device, struct amd_nodes *nodes);
/* The uuid as ROCR_VISIBLE_DEVICES takes it, and the compiler target. Both return TEXT. */
#define AMD_WORD_SIZE 24
const char *amd_format_uuid(char text[AMD_WORD_SIZE], uint64_t unique_id);
const char *amd_format_target(char text[AMD_WORD_SIZE], uint32_t target);

/* Whether FIELD is wanted and has had no source so far, as opposed to one that failed. */
bool amd_lacks(const struct reading *reading, enum gpu_field field);

/* Reads gpu_metrics. Returns why not, if it cannot be used. */
enum value_state amd_load_metrics(struct device *device, struct metrics *metrics);
/* The load of the busiest video engine of a partition, or with -1 of the GPU. */
struct value amd_video_load(const struct metrics *metrics, int partition);
/* Gives power, and on an APU power.package, which is the same figure. */
void amd_put_power(struct device *device, struct reading *reading, struct value power,
		   const char *source);
bool amd_wants_power(struct device *device, const struct reading *reading);

void amd_peek_identity(struct device *device, struct reading *reading);
void amd_read_metrics(struct device *device, struct reading *reading);
void amd_read_throttle(struct device *device, struct reading *reading,
		       const struct metrics *metrics);
void amd_read_link(struct device *device, struct reading *reading);
void amd_peek_peers(struct device *device, struct reading *reading);
void amd_read_xgmi(struct device *device, struct reading *reading);
void amd_read_health(struct device *device, struct reading *reading);
void amd_read_partitions(struct device *device, struct reading *reading);
/* Opens the render node, and only for a clock limit that sysfs did not give. */
void amd_read_device_info(struct device *device, struct reading *reading);
