/* SPDX-License-Identifier: MIT */
/* What a reading says of a GPU's own links, and of its way to other GPUs. Values are numbers. */
#pragma once

#include "model/gpu.h"
#include "model/value.h"

#define GPU_LINK_LIMIT 64
#define GPU_PEER_LIMIT 64
#define LINK_ERROR_KINDS 3

/* From best to worst, as the words of `path` go. The first two are also kinds of link. */
enum path {
	PATH_NVLINK,
	PATH_XGMI,
	PATH_SWITCH,
	PATH_SWITCHES,
	PATH_BRIDGE,
	PATH_NUMA,
	PATH_SYSTEM,
};

enum link_state { LINK_DOWN, LINK_UP, LINK_ASLEEP, LINK_OFF };
enum link_end { END_GPU, END_SWITCH, END_CPU };

/* One NVLink or xGMI link. */
struct link {
	enum path kind;
	struct value state; /* an enum link_state */
	struct value end; /* an enum link_end */
	struct pci_address peer; /* for END_GPU */
	struct value speed;
	struct value sent, received; /* bytes so far */
	struct value tx, rx;
	/* Replays, recoveries and CRC errors; from NVLink 5, bad packets, recoveries and bad
	 * symbols. */
	struct value errors[LINK_ERROR_KINDS];
	bool counts_symbols;
};

/* Another GPU, as this one's driver sees it. */
struct peer {
	struct pci_address address;
	struct value path; /* an enum path; NVLink shows in the links instead */
	struct value n_links, speed; /* of PATH_XGMI */
	struct value p2p;
};

/* A link that sleeps to save power wakes when it is needed. */
static inline bool link_works(const struct link *link)
{
	return value_ok(&link->state) &&
	       (link->state.number == LINK_UP || link->state.number == LINK_ASLEEP);
}

static inline bool link_ends_at(const struct link *link, enum link_end end)
{
	return value_number_or(&link->end, -1) == end;
}

/* All kinds together. */
struct value link_errors(const struct link *link);
