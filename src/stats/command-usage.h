/* SPDX-License-Identifier: MIT */
/*
 * A wrapped command's use of each GPU, and how many other processes used it. These go into the
 * GPUs' rows, so that a recording without clients has them too.
 */
#pragma once

#include "model/table.h"

#define USAGE_COUNT (GPU_CMD_OTHERS - GPU_CMD_MEM + 1)

/* Zeroed, it has seen nothing. */
struct command_usage {
	struct map gpus;
};

/* Adds the fields of the client schema that command_usage_fill() reads. */
void command_usage_needs(struct field_set *fields);
/* Works out the fields from GPU_CMD_MEM to GPU_CMD_OTHERS from SAMPLE's clients. */
void command_usage_fill(struct command_usage *usage, struct sample *sample);
void command_usage_free(struct command_usage *usage);

/* What those fields come to over many samples. Zeroed, it has seen nothing. */
struct usage_peaks {
	bool started;
	struct value values[USAGE_COUNT];
};

void usage_peaks_add(struct usage_peaks *peaks, const struct value *row);
struct value usage_peak(const struct usage_peaks *peaks, size_t id);
