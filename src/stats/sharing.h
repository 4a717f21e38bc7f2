/* SPDX-License-Identifier: MIT */
/* Shares out one GPU's energy and load among its clients, for one sample at a time. */
#pragma once

#include "model/table.h"

/* Why a step cannot be shared out. */
enum obstacle {
	OBSTACLE_NONE,
	OBSTACLE_PARTIAL_VIEW,
	OBSTACLE_UNKNOWN_LOADS,
	OBSTACLE_NO_LOADS,
	/* These two concern only the energy. */
	OBSTACLE_MIG,
	OBSTACLE_CPU_POWER,
	OBSTACLE_COUNT,
};

/* What one row has of its GPU. */
struct share {
	bool only_holds; /* a client that has a node open and no more, and is billed nothing */
	enum obstacle obstacle;
	double fraction; /* of the energy */
	struct value load;
};

/* Zeroed, it has seen nothing. */
struct sharing {
	int64_t left_out[OBSTACLE_COUNT]; /* the time that each has cost */
	int64_t without_load; /* the time in which busy.seconds lacks a client's load */

	/* Of the sample at hand. */
	struct contest {
		const struct value *gpu;
		int64_t n_rows;
		int64_t n_users; /* the clients that do more than hold a node */
		const void *group; /* the first user's */
		bool has_rivals; /* users in another group */
		bool has_unknown_load;
		bool has_mig;
		double load;
	} contest;
};

/* Adds the fields of the client schema that the others read. */
void sharing_needs(struct field_set *fields);
/* For each sample: start with the GPU's row, add every client, and then ask for their shares. */
void sharing_start(struct sharing *sharing, const struct value *gpu);
void sharing_add(struct sharing *sharing, const struct value *client, const void *group);
struct share sharing_share(const struct sharing *sharing, const struct value *client);
/* Counts a covered step of LENGTH, if it could not be shared out. */
void sharing_end(struct sharing *sharing, int64_t length);
/* These say on stderr what was left out on that GPU. */
void sharing_explain_energy(const struct sharing *sharing, const char *host, int64_t index,
			    bool has_energy);
void sharing_explain_load(const struct sharing *sharing, const char *host, int64_t index);
