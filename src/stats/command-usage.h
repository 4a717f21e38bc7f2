/* SPDX-License-Identifier: MIT */
/* A wrapped command's use of one GPU, and how many other processes used that GPU. */
#pragma once

#include "model/table.h"
#include "stats/statistic.h"
#include "util/map.h"

/* A zeroed usage has seen nothing. */
struct command_usage {
	struct statistic mem;
	struct statistic sysmem;
	struct map others;
	enum value_state listing; /* VALUE_OK once the GPU's clients have been listed */
	bool partial; /* some processes were hidden */
	bool foreign; /* some clients had a pid that means nothing here, and may be the command's */
	bool used; /* the command was seen on the GPU */
};

/* Adds the fields of the client schema that command_usage_add() reads. */
void command_usage_needs(struct field_set *fields);
/* Takes the clients in SAMPLE of the GPU at PLACE. */
void command_usage_add(struct command_usage *usage, const struct sample *sample, size_t place);
void command_usage_free(struct command_usage *usage);

/* The peak of one of USAGE's two statistics. */
struct value command_usage_peak(const struct command_usage *usage, const struct statistic *memory);
struct value command_usage_others(const struct command_usage *usage);
