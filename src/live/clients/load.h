/* SPDX-License-Identifier: MIT */
/* The load on each engine, summed over clients, and the fields that follow from it. */
#pragma once

#include "linux/proc/fdinfo.h"
#include "linux/proc/scanner.h"
#include "model/schema.h"

/* The fields from util to util.enhance, which GPUs and clients have in the same order. */
#define LOAD_FIELD_COUNT (GPU_UTIL_ENHANCE - GPU_UTIL + 1)
#define LOAD_FIELD(gpu_field) ((gpu_field)-GPU_UTIL)

/* The classes that ROCm uses through queues of its own, which fdinfo does not count. */
#define ENGINES_OF_KFD (ENGINE_COMPUTE | ENGINE_COPY)

struct engine_load {
	char name[ENGINE_NAME_SIZE];
	enum engine_class class;
	struct value share;
};

/* A zeroed struct has no engines. */
struct load {
	size_t n_engines;
	struct engine_load engines[ENGINE_LIMIT];
};

/* A client that has only been read once adds nothing to the clients that have a rate. */
void load_add(struct load *load, const char *name, enum engine_class class, struct value share);
void load_merge(struct load *load, const struct load *other);
/* The higher of two loads; missing if either is for a reason that could hide a higher one. */
struct value load_higher(struct value a, struct value b);
/* The busiest engine in CLASSES. */
struct value load_busiest(const struct load *load, unsigned int classes);
/* The classes of engine that a GPU's load field is about; none for util.mem. */
unsigned int load_classes(enum gpu_field field);

/* One open file on one GPU, while one process owns it. */
struct fd_key {
	size_t gpu;
	int64_t client;
	unsigned int generation; /* of the GPU: a driver that binds anew counts anew */
	pid_t owner;
	int64_t owner_start;
};

struct counter_set {
	struct fd_counters *fds;
	size_t n_fds, fd_capacity;
	struct cpu_counter *cpus;
	size_t n_cpus, cpu_capacity;
};

/* The last scan's counters, which turn the current scan's into rates. Zeroed at first. */
struct last_counters {
	struct counter_set last, current;
};

/* Starts on a new scan. What the last scan did not show is forgotten. */
void last_counters_swap(struct last_counters *last_counters);
/* Adds GPU_FD's load since the last scan to LOAD. Calls come in order of GPU, then client. */
void last_counters_update(struct last_counters *last_counters, const struct fd_key *key,
			  const struct gpu_fd *gpu_fd, struct load *load);
/* HOLDER's share of one CPU since the last scan. Calls come in order of pid. */
struct value last_counters_update_cpu(struct last_counters *last_counters,
				      const struct scanned_process *holder);
void last_counters_free(struct last_counters *last_counters);
