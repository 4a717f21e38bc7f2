/* SPDX-License-Identifier: MIT */
/* A GPU as a place where clients are: what can be learnt of them there, and at what price. */
#pragma once

#include "linux/proc/scanner-survey.h"
#include "live/gpu-list.h"

struct site {
	const struct member *member; /* NULL until it has been seen */
	unsigned int generation;

	/* Of its driver. */
	bool nvidia; /* NVML lists its clients */
	bool amdgpu; /* KFD lists some */
	bool fdinfo_wakes;
	bool engines_certain; /* else ENGINES is what a driver that we do not know might have */
	unsigned int engines; /* the classes that fdinfo gives a load for */
	unsigned int engines_seen; /* those that some client has shown a counter for */
	int minor; /* of /dev/nvidiaN; -1 if unknown */
	enum { RING_UNKNOWN, RING_SEPARATE, RING_SHARED } video_ring;

	/* Of the survey being made. */
	bool surveyed;
	enum value_state readable; /* VALUE_OK, or why its clients' figures cannot be had now */
	const struct reading *vendor_list; /* has all or some of them; NULL if NVML was not asked */
	const char *sources[GPU_FIELD_COUNT];
};

/* Zeroed, there are none. They are in the roster's order. */
struct sites {
	struct site *list;
	size_t count;
	size_t capacity;
	unsigned int epoch;
};

/* Catches up with ROSTER, and leaves no site surveyed. */
void sites_update(struct sites *sites, const struct roster *roster);
void sites_free(struct sites *sites);

/* Takes NVML's list from a member that has just been read. */
void site_take_reading(struct site *site);
/* Whether that list is all that is needed to know who uses it. */
bool site_is_listed(const struct site *site);
struct target site_target(const struct site *site, bool wake);
/* The classes of engine that make up a load field there; none if they cannot be told apart. */
unsigned int site_load_classes(struct site *site, enum gpu_field field);
