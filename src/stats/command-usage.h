/* SPDX-License-Identifier: MIT */
/* A wrapped command's share of one GPU, and how many other processes used it. */
#pragma once

#include "stats/statistic.h"
#include "util/map.h"

/* Zeroed, it has seen nothing. */
struct share {
	struct gauge mem;
	struct gauge sysmem;
	struct catalog others;
	enum value_state view; /* VALUE_OK once the GPU's clients have been listed */
	bool partial; /* some processes were hidden */
	bool foreign; /* some had a pid that means nothing here, and may be the command's */
	bool used; /* the command was seen on it */
};

/* Adds the fields of the client schema that share_add() reads. */
void share_needs(struct field_set *fields);
/* Takes the clients in SAMPLE of the GPU at PLACE. */
void share_add(struct share *share, const struct sample *sample, size_t place);
void share_free(struct share *share);

/* The peak of one of SHARE's gauges. */
struct value share_peak(const struct share *share, const struct gauge *memory);
struct value share_others(const struct share *share);
