/* SPDX-License-Identifier: MIT */
/* Who uses which GPU, and how much: a scan and the libraries' lists, each thing counted once. */
#pragma once

#include "live/clients/gpu-clients.h"
#include "live/clients/load.h"

/* One process on one GPU. */
struct client {
	size_t gpu;
	pid_t pid;
	const struct scanned_process *holder; /* NULL if the pid names no process that we can see */
	const struct vendor_process *listed; /* the library's entry, or NULL */

	enum value_state state; /* VALUE_OK, or why the figures are missing */
	unsigned int nodes; /* the kinds of this GPU's nodes that the process owns a file on */
	unsigned int kinds; /* a mask of enum process_kind */
	uint64_t partitions; /* a bit for each partition known to be in use */
	bool worked; /* some engine has counted for this client */
	bool shows_engines;
	struct value memory[MEMORY_FIGURE_COUNT];
	struct load load;

	bool in_kfd; /* KFD has memory or queues for this client */
	bool has_queues; /* or may have: KFD's queues, whose work no counter shows */
	bool kfd_in_system; /* KFD_MEMORY is system memory, as on most APUs */
	struct value kfd_memory;

	size_t previous; /* 1 + the place of the holder's previous client, until the sort */
};

/* A zeroed struct is empty. */
struct accounting {
	const struct gpu_list *gpu_list;
	enum value_state state; /* of the scan */
	struct scan_result result;
	struct client *clients; /* in the end by GPU, then pid */
	size_t n_clients;
	struct process_totals {
		struct value cpu; /* the share of one CPU */
		size_t latest_client; /* 1 + the place in CLIENTS */
		bool in_kfd; /* on any GPU */
	} * holders; /* as in the scan */

	struct last_counters last_counters;
	struct fd_claim *claims;
	size_t n_claims;
	size_t client_capacity, holder_capacity, claim_capacity;
};

/*
 * Makes the clients of the scanned GPUs from the scan that is in ACCOUNTING. With GUESS, the
 * holder of a /dev/nvidiaN that cannot be placed counts on every GPU that it might be.
 */
void accounting_count(struct accounting *accounting, const struct gpu_list *gpu_list, bool guess);
void accounting_free(struct accounting *accounting);

static inline uint64_t partition_bit(int64_t partition)
{
	return partition >= 0 && partition < 64 ? UINT64_C(1) << partition : 0;
}

/* The figure that KFD's account of CLIENT gives. */
static inline enum memory_figure client_kfd_figure(const struct client *client)
{
	return client->kfd_in_system ? MEMORY_SYSTEM_USED : MEMORY_USED;
}

/* Whether CLIENT holds nothing and has done nothing. */
bool client_is_idle(const struct client *client);
/* The share of one CPU that CLIENT's process takes. */
struct value client_cpu(const struct accounting *accounting, const struct client *client);
