/* SPDX-License-Identifier: MIT */
/* One reading of one GPU through NVML, which is started only when a wanted field needs it. */
#pragma once

#include "drivers/common/links.h"
#include "drivers/common/rate.h"
#include "drivers/common/sysfs.h"
#include "drivers/common/thermal.h"
#include "drivers/nvml/activity.h"
#include "drivers/nvml/library.h"

#define THROTTLE_COUNTER_COUNT 6

/* What is kept between readings: the DATA of a device. */
struct nvml_gpu {
	bool holds_library;
	struct nvml_device *handle;
	/* Without a handle: NVML's answer, and when to ask again. */
	enum nvml_code failure;
	int64_t retry_time;

	/* Not asked for again until RECHECK_TIME; switching MIG changes what is supported. */
	struct field_set unsupported;
	int64_t recheck_time;

	unsigned int power_limit; /* mW, as last seen */
	unsigned int lowest_clock; /* MHz; 0 until known */
	struct link_rates link_rates;
	bool has_joined; /* the GPUs that others may ask about; see topology.c */
	struct rate throttled[THROTTLE_COUNTER_COUNT];
	struct gpm_meters activity;
	struct zones zones; /* of a Thor */
};

struct query {
	const struct gpu *gpu;
	struct nvml_gpu *kept;
	struct reading *reading;

	bool tried_attaching;
	/* Set by query_attach(): one or the other. */
	struct nvml_device *handle;
	enum value_state reason;
	bool has_asked; /* some call has been made on the handle */
	bool lost;
	const struct nvml_fault *fault; /* one that a call named */
};

void query_begin(struct query *query, struct device *device, struct reading *reading);
void query_end(struct query *query);

/* Starts NVML and finds the GPU in it, unless that is done. Returns whether there is a handle. */
bool query_attach(struct query *query);
/* Whether to call NVML for FIELD. If it is wanted and NVML is out of reach, it gets the reason. */
bool query_wants(struct query *query, enum gpu_field field);
/* The same for the fields that one call gives. */
bool query_wants_any(struct query *query, const enum gpu_field *fields, size_t n_fields);
#define QUERY_WANTS_ANY(query, ...)                                     \
	query_wants_any(query, (const enum gpu_field[]){ __VA_ARGS__ }, \
			sizeof((enum gpu_field[]){ __VA_ARGS__ }) / sizeof(enum gpu_field))

/* Like nvml_code_reason(), and notices a GPU that is lost or faulty. */
enum value_state query_reason(struct query *query, enum nvml_code code);
/* The missing value of a call that failed with CODE. */
struct value query_failure(struct query *query, enum nvml_code code);
/* The GPU's address or NVML index, for a note. */
const char *query_gpu_name(const struct query *query, char text[PCI_ADDRESS_SIZE]);
/* NUMBER times SCALE, if the call that returned CODE gave it. */
struct value query_value(struct query *query, enum nvml_code code, unsigned long long number,
			 int64_t scale);
/* Give FIELD a value, or the reason in CODE. */
void query_put(struct query *query, enum gpu_field field, enum nvml_code code,
	       unsigned long long number, int64_t scale, const char *source);
void query_put_text(struct query *query, enum gpu_field field, enum nvml_code code,
		    const char *text, const char *source);

/* Asks nvmlDeviceGetFieldValues for one ID. */
enum nvml_code query_field(struct query *query, unsigned int id, unsigned int scope,
			   unsigned int *number);

/* Reads FIELD, if it is wanted, from a function whose last parameter points to a TYPE. */
#define QUERY_AS(type, query, field, scale, symbol, ...)                               \
	do {                                                                           \
		if (query_wants(query, field)) {                                       \
			type result = 0;                                               \
			const enum nvml_code outcome =                                 \
				NVML(symbol, (query)->handle, ##__VA_ARGS__, &result); \
			query_put(query, field, outcome, result, scale, #symbol);      \
		}                                                                      \
	} while (0)
#define QUERY_UINT(...) QUERY_AS(unsigned int, __VA_ARGS__)
#define QUERY_ULLONG(...) QUERY_AS(unsigned long long, __VA_ARGS__)

/* The same for two fields that one function gives. */
#define QUERY_PAIR(query, first, second, scale, symbol)                                \
	do {                                                                           \
		if (QUERY_WANTS_ANY(query, first, second)) {                           \
			unsigned int results[2] = { 0 };                               \
			const enum nvml_code outcome =                                 \
				NVML(symbol, (query)->handle, results, results + 1);   \
			query_put(query, first, outcome, results[0], scale, #symbol);  \
			query_put(query, second, outcome, results[1], scale, #symbol); \
		}                                                                      \
	} while (0)

/* The parts of a reading, a file each. */
void nvml_read_identity(struct query *query);
enum nvml_code nvml_find_handle(const struct gpu *gpu, struct nvml_device **handle);
void nvml_watch_events(const struct gpu *const *gpus, size_t n_gpus, bool wake, int fd);

void nvml_read_sensors(struct query *query);
void nvml_read_throttling(struct query *query);
void nvml_read_wear(struct query *query);
void nvml_read_memory(struct query *query);
void nvml_read_health(struct query *query);
void nvml_read_links(struct query *query);
void nvml_read_fabric(struct query *query);
void nvml_read_topology(struct query *query);
void nvml_read_partitions(struct query *query);
void nvml_read_processes(struct query *query);

bool nvml_has_fabric(const struct query *query);
/* Whether the GPU shares the CPU's memory and package. */
bool nvml_is_integrated(const struct gpu *gpu);
/* The address in PCI, which NVML has filled. */
bool nvml_pci_address(const struct nvml_pci_info *pci, struct pci_address *address);
