/* SPDX-License-Identifier: MIT */
/* The counters of the last survey, which turn those of the next into rates. */
#pragma once

#include "linux/proc/scanner-survey.h"
#include "live/clients/load.h"

/* One open file on one GPU, while one process owns it. */
struct account_key {
	size_t gpu;
	int64_t client;
	unsigned int generation; /* of the GPU: a driver that binds anew counts anew */
	pid_t owner;
	int64_t owner_start;
};

struct ledger_page {
	struct account *accounts;
	size_t n_accounts, account_capacity;
	struct cpu_account *cpus;
	size_t n_cpus, cpu_capacity;
};

/* Zeroed, it is empty. */
struct ledger {
	struct ledger_page last, current;
};

/* Starts on a new survey. What the last one did not show is forgotten. */
void ledger_turn(struct ledger *ledger);
/* Adds HANDLE's load since the last survey to LOAD. Calls come in order of GPU, then client. */
void ledger_charge(struct ledger *ledger, const struct account_key *key,
		   const struct handle *handle, struct load *load);
/* HOLDER's share of one CPU since the last survey. Calls come in order of pid. */
struct value ledger_charge_cpu(struct ledger *ledger, const struct holder *holder);
void ledger_free(struct ledger *ledger);
