/* SPDX-License-Identifier: MIT */
/* The counters of the last scan, which turn those of the next into rates. */
#pragma once

#include "linux/proc/scanner-survey.h"
#include "live/clients/load.h"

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

/* Zeroed, it is empty. */
struct last_counters {
	struct counter_set last, current;
};

/* Starts on a new scan. What the last one did not show is forgotten. */
void last_counters_swap(struct last_counters *last_counters);
/* Adds GPU_FD's load since the last scan to LOAD. Calls come in order of GPU, then client. */
void last_counters_update(struct last_counters *last_counters, const struct fd_key *key,
			  const struct gpu_fd *gpu_fd, struct load *load);
/* HOLDER's share of one CPU since the last scan. Calls come in order of pid. */
struct value last_counters_update_cpu(struct last_counters *last_counters,
				      const struct scanned_process *holder);
void last_counters_free(struct last_counters *last_counters);
