/* SPDX-License-Identifier: MIT */
/* Who uses which GPU, and how much: a survey and NVML's lists, with everything counted once. */
#pragma once

#include "live/clients/gpu-clients.h"
#include "live/clients/load-ledger.h"

/* One process on one GPU. */
struct usage {
	size_t gpu;
	pid_t pid;
	const struct holder *holder; /* NULL if the pid names no process that we can see */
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
struct tally {
	const struct sites *sites;
	enum value_state state; /* of the survey */
	struct survey survey;
	struct usage *usages; /* in the end by GPU, then pid */
	size_t n_usages;
	struct account_of_holder {
		struct value cpu; /* its share of one CPU */
		size_t latest_usage; /* 1 + its place */
		bool in_kfd; /* on any GPU */
	} * holders; /* as in the survey */

	struct ledger ledger;
	struct claim *claims;
	size_t n_claims;
	size_t usage_capacity, holder_capacity, claim_capacity;
};

/*
 * Makes the usages of the surveyed SITES from the survey that is in TALLY. With GUESS, the holder
 * of a /dev/nvidiaN that cannot be placed counts on every GPU that it might be.
 */
void tally_count(struct tally *tally, const struct sites *sites, bool guess);
void tally_free(struct tally *tally);

static inline uint64_t partition_bit(int64_t partition)
{
	return partition >= 0 && partition < 64 ? UINT64_C(1) << partition : 0;
}

/* Whether it holds nothing and has done nothing. */
bool usage_is_idle(const struct usage *usage);
/* Its holder's share of one CPU. */
struct value usage_cpu(const struct tally *tally, const struct usage *usage);

/* For the steps of tally_count(). It finds or adds; pointers to other usages become invalid. */
struct usage *tally_usage(struct tally *tally, size_t gpu, pid_t pid, const struct holder *holder);
/* The surveyed site at ADDRESS, or -1. */
int tally_site_at(const struct tally *tally, const struct pci_address *address);
