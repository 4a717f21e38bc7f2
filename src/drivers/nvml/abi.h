/* SPDX-License-Identifier: MIT */
/*
 * The part of NVML's binary interface that gpuq uses, so that building needs nothing of NVIDIA's.
 * tests/cli/nvml-abi.c holds all of it against nvml.h, where NV_X is spelled NVML_X.
 */
#pragma once

#include <limits.h>

#include "model/throttle.h" /* NV_REASON_* */

enum nvml_code {
	NV_SUCCESS = 0,
	NV_ERROR_UNINITIALIZED = 1,
	NV_ERROR_INVALID_ARGUMENT = 2,
	NV_ERROR_NOT_SUPPORTED = 3,
	NV_ERROR_NO_PERMISSION = 4,
	NV_ERROR_ALREADY_INITIALIZED = 5,
	NV_ERROR_NOT_FOUND = 6,
	NV_ERROR_INSUFFICIENT_SIZE = 7,
	NV_ERROR_INSUFFICIENT_POWER = 8,
	NV_ERROR_DRIVER_NOT_LOADED = 9,
	NV_ERROR_TIMEOUT = 10,
	NV_ERROR_IRQ_ISSUE = 11,
	NV_ERROR_LIBRARY_NOT_FOUND = 12,
	NV_ERROR_FUNCTION_NOT_FOUND = 13,
	NV_ERROR_CORRUPTED_INFOROM = 14,
	NV_ERROR_GPU_IS_LOST = 15,
	NV_ERROR_RESET_REQUIRED = 16,
	NV_ERROR_OPERATING_SYSTEM = 17,
	NV_ERROR_LIB_RM_VERSION_MISMATCH = 18,
	NV_ERROR_IN_USE = 19,
	NV_ERROR_MEMORY = 20,
	NV_ERROR_NO_DATA = 21,
	NV_ERROR_VGPU_ECC_NOT_SUPPORTED = 22,
	NV_ERROR_INSUFFICIENT_RESOURCES = 23,
	NV_ERROR_FREQ_NOT_SUPPORTED = 24,
	NV_ERROR_ARGUMENT_VERSION_MISMATCH = 25,
	NV_ERROR_DEPRECATED = 26,
	NV_ERROR_NOT_READY = 27,
	NV_ERROR_GPU_NOT_FOUND = 28,
	NV_ERROR_INVALID_STATE = 29,
	NV_ERROR_UNKNOWN = 999,
};

enum { NV_CLOCK_GRAPHICS, NV_CLOCK_SM, NV_CLOCK_MEM, NV_CLOCK_VIDEO };
enum { NV_TEMPERATURE_GPU = 0, NV_TEMPERATURE_THRESHOLD_SLOWDOWN = 1 };
enum { NV_PSTATE_15 = 15, NV_MAX_GPU_PERF_PSTATES = 16, NV_PSTATE_UNKNOWN = 32 };
enum { NV_PCIE_UTIL_TX_BYTES, NV_PCIE_UTIL_RX_BYTES };
enum { NV_MEMORY_ERROR_TYPE_CORRECTED, NV_MEMORY_ERROR_TYPE_UNCORRECTED };
enum { NV_VOLATILE_ECC, NV_AGGREGATE_ECC };
enum { NV_MEMORY_LOCATION_DRAM = 2, NV_MEMORY_LOCATION_SRAM = 7 };
enum { NV_INFOROM_OEM, NV_INFOROM_ECC, NV_INFOROM_POWER };
enum { NV_DEVICE_MIG_ENABLE = 1 };
enum { NV_POWER_SCOPE_GPU, NV_POWER_SCOPE_MODULE };

enum {
	NV_FI_DEV_PERF_POLICY_POWER = 74,
	NV_FI_DEV_PERF_POLICY_THERMAL = 75,
	NV_FI_DEV_PERF_POLICY_SYNC_BOOST = 76,
	NV_FI_DEV_MEMORY_TEMP = 82,
	NV_FI_DEV_POWER_AVERAGE = 185,
	NV_FI_DEV_POWER_INSTANT = 186,
	NV_FI_DEV_RESET_STATUS = 226,
	NV_FI_DEV_DRAIN_AND_RESET_STATUS = 227,
	NV_FI_DEV_GET_GPU_RECOVERY_ACTION = 230,
	NV_FI_DEV_CLOCKS_EVENT_REASON_SW_THERM_SLOWDOWN = 269,
	NV_FI_DEV_CLOCKS_EVENT_REASON_HW_THERM_SLOWDOWN = 270,
	NV_FI_DEV_CLOCKS_EVENT_REASON_HW_POWER_BRAKE_SLOWDOWN = 271,
};

enum {
	NV_GPM_METRIC_SM_UTIL = 2,
	NV_GPM_METRIC_SM_OCCUPANCY = 3,
	NV_GPM_METRIC_ANY_TENSOR_UTIL = 5,
	NV_GPM_METRIC_DRAM_BW_UTIL = 10,
	NV_GPM_METRIC_FP64_UTIL = 11,
	NV_GPM_METRIC_FP32_UTIL = 12,
	NV_GPM_METRIC_FP16_UTIL = 13,
	NV_GPM_METRIC_PCIE_TX_PER_SEC = 20,
	NV_GPM_METRIC_PCIE_RX_PER_SEC = 21,
	NV_GPM_METRIC_MAX = 333,
};

enum { NV_GPM_SUPPORT_VERSION = 1, NV_GPM_METRICS_GET_VERSION = 1 };

enum {
	NV_GPU_RECOVERY_ACTION_NONE,
	NV_GPU_RECOVERY_ACTION_GPU_RESET,
	NV_GPU_RECOVERY_ACTION_NODE_REBOOT,
	NV_GPU_RECOVERY_ACTION_DRAIN_P2P,
	NV_GPU_RECOVERY_ACTION_DRAIN_AND_RESET,
};

enum {
	NV_PAGE_RETIREMENT_CAUSE_MULTIPLE_SINGLE_BIT_ECC_ERRORS,
	NV_PAGE_RETIREMENT_CAUSE_DOUBLE_BIT_ECC_ERROR,
};

enum {
	NV_VALUE_TYPE_DOUBLE,
	NV_VALUE_TYPE_UNSIGNED_INT,
	NV_VALUE_TYPE_UNSIGNED_LONG,
	NV_VALUE_TYPE_UNSIGNED_LONG_LONG,
	NV_VALUE_TYPE_SIGNED_LONG_LONG,
	NV_VALUE_TYPE_SIGNED_INT,
	NV_VALUE_TYPE_UNSIGNED_SHORT,
};

/* Links, topology and the fabric. */
enum {
	NV_FI_DEV_NVLINK_SPEED_MBPS_COMMON = 90,
	NV_FI_DEV_NVLINK_LINK_COUNT = 91,
	NV_FI_DEV_NVLINK_THROUGHPUT_DATA_TX = 138,
	NV_FI_DEV_NVLINK_THROUGHPUT_DATA_RX = 139,
	NV_FI_DEV_NVLINK_ERROR_DL_REPLAY = 161,
	NV_FI_DEV_NVLINK_ERROR_DL_RECOVERY = 162,
	NV_FI_DEV_NVLINK_ERROR_DL_CRC = 163,
	NV_FI_DEV_NVLINK_GET_SPEED = 164,
	NV_FI_DEV_NVLINK_GET_STATE = 165,
	NV_FI_DEV_NVLINK_COUNT_XMIT_BYTES = 202,
	NV_FI_DEV_NVLINK_COUNT_RCV_BYTES = 204,
	NV_FI_DEV_NVLINK_COUNT_RCV_ERRORS = 208,
	NV_FI_DEV_NVLINK_COUNT_LINK_RECOVERY_EVENTS = 215,
	NV_FI_DEV_NVLINK_COUNT_SYMBOL_ERRORS = 221,
	NV_FI_DEV_NVSWITCH_CONNECTED_LINK_COUNT = 147,
};

enum {
	NV_NVLINK_STATE_INACTIVE = 0,
	NV_NVLINK_STATE_ACTIVE = 1,
	NV_NVLINK_STATE_SLEEP = 2,
};

enum {
	NV_NVLINK_DEVICE_TYPE_GPU = 0,
	NV_NVLINK_DEVICE_TYPE_IBMNPU = 1,
	NV_NVLINK_DEVICE_TYPE_SWITCH = 2,
};

enum {
	NV_NVLINK_ERROR_DL_REPLAY = 0,
	NV_NVLINK_ERROR_DL_RECOVERY = 1,
	NV_NVLINK_ERROR_DL_CRC_FLIT = 2,
};

enum {
	NV_TOPOLOGY_SINGLE = 10,
	NV_TOPOLOGY_MULTIPLE = 20,
	NV_TOPOLOGY_HOSTBRIDGE = 30,
	NV_TOPOLOGY_NODE = 40,
	NV_TOPOLOGY_SYSTEM = 50,
};

enum {
	NV_P2P_CAPS_INDEX_READ = 0,
	NV_P2P_STATUS_OK = 0,
	NV_P2P_STATUS_UNKNOWN = 6,
};

enum {
	NV_AFFINITY_SCOPE_NODE = 0,
};

enum {
	NV_GPU_FABRIC_STATE_NOT_SUPPORTED = 0,
	NV_GPU_FABRIC_STATE_COMPLETED = 3,
	NV_GPU_FABRIC_HEALTH_SUMMARY_UNHEALTHY = 2,
	NV_GPU_FABRIC_HEALTH_MASK_SHIFT_DEGRADED_BW = 0,
	NV_GPU_FABRIC_HEALTH_MASK_SHIFT_ROUTE_RECOVERY = 2,
	NV_GPU_FABRIC_HEALTH_MASK_SHIFT_ROUTE_UNHEALTHY = 4,
	NV_GPU_FABRIC_HEALTH_MASK_SHIFT_ACCESS_TIMEOUT_RECOVERY = 6,
	NV_GPU_FABRIC_HEALTH_MASK_SHIFT_INCORRECT_CONFIGURATION = 8,
	NV_GPU_FABRIC_HEALTH_MASK_SHIFT_PARTITION_ASSIGNED = 12,
};

/* Holds the longest string of any call. */
#define NV_TEXT_SIZE 96
#define NV_NO_INSTANCE UINT_MAX
/* What the VERSION member of a struct must hold. */
#define NV_VERSION(type, number) ((unsigned int)sizeof(type) | (number) << 24)

struct nvml_device;
struct nvml_gpm_sample;

struct nvml_pci_info {
	char short_bus_id[16];
	unsigned int domain;
	unsigned int bus;
	unsigned int device;
	unsigned int id; /* the device in the high half, the vendor in the low */
	unsigned int subsystem_id;
	char bus_id[32];
};

struct nvml_pci_details {
	unsigned int version;
	unsigned int domain;
	unsigned int bus;
	unsigned int device;
	unsigned int id;
	unsigned int subsystem_id;
	unsigned int base_class;
	unsigned int sub_class;
	char bus_id[32];
};

struct nvml_utilization {
	unsigned int gpu;
	unsigned int memory;
};

struct nvml_memory {
	unsigned long long total;
	unsigned long long free;
	unsigned long long used;
};

struct nvml_memory_v2 {
	unsigned int version;
	unsigned long long total;
	unsigned long long reserved;
	unsigned long long free;
	unsigned long long used;
};

struct nvml_bar1_memory {
	unsigned long long total;
	unsigned long long free;
	unsigned long long used;
};

struct nvml_temperature {
	unsigned int version;
	unsigned int sensor;
	int degrees;
};

struct nvml_margin {
	unsigned int version;
	int degrees;
};

struct nvml_fan_speed {
	unsigned int version;
	unsigned int fan;
	unsigned int rpm;
};

struct nvml_field_value {
	unsigned int id;
	unsigned int scope;
	long long timestamp;
	long long latency;
	unsigned int type;
	enum nvml_code code;
	union {
		double as_double;
		int as_int;
		unsigned int as_uint;
		unsigned long as_ulong;
		unsigned long long as_ullong;
		long long as_llong;
		unsigned short as_ushort;
	};
};

struct nvml_old_fabric {
	unsigned char cluster[16];
	enum nvml_code status;
	unsigned int clique;
	unsigned char state;
};

struct nvml_fabric {
	unsigned int version;
	unsigned char cluster[16];
	enum nvml_code status;
	unsigned int clique;
	unsigned char state;
	unsigned int health;
	unsigned char summary; /* version 2 ends before this */
};

#define NV_FABRIC_V2 (36U | 2U << 24)

struct nvml_sram_errors {
	unsigned int version;
	unsigned long long ever_parity;
	unsigned long long ever_secded;
	unsigned long long ever_corrected;
	unsigned long long parity;
	unsigned long long secded;
	unsigned long long corrected;
	unsigned long long l2;
	unsigned long long sm;
	unsigned long long pcie;
	unsigned long long mcu;
	unsigned long long other;
	unsigned int exceeded;
};

struct nvml_repairs {
	unsigned int version;
	unsigned int channel;
	unsigned int tpc;
};

struct nvml_unrepairable {
	unsigned int is_set;
};

struct nvml_banks {
	unsigned int max;
	unsigned int high;
	unsigned int partial;
	unsigned int low;
	unsigned int none;
};

struct nvml_gpm_support {
	unsigned int version;
	unsigned int is_supported;
};

struct nvml_gpm_metric {
	unsigned int id;
	enum nvml_code code;
	double value;
	char *names[3];
};

struct nvml_gpm_request {
	unsigned int version;
	unsigned int count;
	struct nvml_gpm_sample *earlier;
	struct nvml_gpm_sample *later;
	struct nvml_gpm_metric metrics[NV_GPM_METRIC_MAX];
};

struct nvml_process {
	unsigned int pid;
	unsigned long long memory;
	unsigned int gpu_instance;
	unsigned int compute_instance;
};

/* What the _v3 lists of drivers 535.43 to 535.86 write for each process. */
#define NV_WIDE_PROCESS_SIZE (sizeof(struct nvml_process) + sizeof(unsigned long long))

enum { NV_EVENT_TYPE_XID = 0x8 };

/* The library's own, and never looked into. A size lets playback.c take pointers to one. */
struct nvml_event_set {
	char opaque;
};

struct nvml_event {
	struct nvml_device *device;
	unsigned long long type;
	unsigned long long data;
	unsigned int gpu_instance;
	unsigned int compute_instance;
};

struct nvml_process_sample {
	unsigned int pid;
	unsigned long long timestamp;
	unsigned int sm;
	unsigned int memory;
	unsigned int encoder;
	unsigned int decoder;
};

struct nvml_attributes {
	unsigned int multiprocessors;
	unsigned int copy_engines;
	unsigned int decoders;
	unsigned int encoders;
	unsigned int jpeg_engines;
	unsigned int flow_engines;
	unsigned int gpu_slices;
	unsigned int compute_slices;
	unsigned long long memory_mib;
};
