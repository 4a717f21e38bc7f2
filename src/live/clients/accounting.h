/* SPDX-License-Identifier: MIT */
/* Who uses which GPU, and how much: a scan and NVML's lists, with everything counted once. */
#pragma once

#include "live/clients/gpu-clients.h"
#include "live/clients/load.h"

/* One process on one GPU. */
struct client {
	size_t gpu;
	pid_t pid;
	const struct scanned_process *holder; /* NULL if the pid names no process that we can see */
	const struct vendor_process *listed; /* NVML's entry, or NULL */

	enum value_state state; /* VALUE_OK, or why its figures are missing */
	unsigned int nodes; /* the kinds of this GPU's that it owns */
	unsigned int kinds; /* a mask of enum process_kind */
	uint64_t partitions; /* a bit for each that it is known to use */
	bool worked; /* some engine has counted for it */
	bool shows_engines;
	struct value memory[MEMORY_FIGURE_COUNT];
	struct load load;

	bool in_kfd; /* KFD has memory or queues for it here */
	bool has_queues; /* of KFD's, whose work no counter shows; or it may have, for all we know
			  */
	struct value kfd_memory;

	size_t previous; /* 1 + the place of its holder's previous usage, while they are gathered */
};

/* Zeroed, it is empty. */
struct accounting {
	const struct gpu_clients_list *sites;
	enum value_state state; /* of the scan */
	struct scan_result result;
	struct client *clients; /* in the end by GPU, then pid */
	size_t n_clients;
	struct process_totals {
		struct value cpu; /* its share of one CPU */
		size_t latest_client; /* 1 + its place */
		bool in_kfd; /* on any GPU */
	} * holders; /* as in the scan */

	struct last_counters last_counters;
	struct fd_claim *claims;
	size_t n_claims;
	size_t client_capacity, holder_capacity, claim_capacity;
};

/*
 * Makes the clients of the scanned SITES from the scan that is in ACCOUNTING. With GUESS, the
 * holder of a /dev/nvidiaN that cannot be placed counts on every GPU that it might be.
 */
void accounting_count(struct accounting *accounting, const struct gpu_clients_list *sites,
		      bool guess);
void accounting_free(struct accounting *accounting);

static inline uint64_t partition_bit(int64_t partition)
{
	return partition >= 0 && partition < 64 ? UINT64_C(1) << partition : 0;
}

/* Whether it holds nothing and has done nothing. */
bool client_is_idle(const struct client *client);
/* Its holder's share of one CPU. */
struct value client_cpu(const struct accounting *accounting, const struct client *client);

/* For the steps of accounting_count(). It finds or adds; pointers to other clients become invalid.
 */
struct client *accounting_client(struct accounting *accounting, size_t gpu, pid_t pid,
				 const struct scanned_process *holder);
/* The scanned site at ADDRESS, or -1. */
int accounting_site_at(const struct accounting *accounting, const struct pci_address *address);

/* Gives each open DRM file to one process, however many descriptors and processes share it. */

/* Adds every file's figures to its owner's usage. GUESS is as for accounting_count(). */
void ownership_settle(struct accounting *accounting, bool guess);

/* Adds what KFD and NVML list to what the descriptors showed. Their pids may not be ours. */

void vendors_merge_kfd(struct accounting *accounting);
void vendors_merge_nvml(struct accounting *accounting);
