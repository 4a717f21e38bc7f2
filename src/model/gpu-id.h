/* SPDX-License-Identifier: MIT */
/* Which rows are of the same GPU: the one rule for summaries, --every, charts and top. */
#pragma once

#include "model/table.h"

/* Numbers the GPUs of a history from 0, in the order in which they come. Zeroed, it is empty. */
struct gpu_ids {
	bool by_segment; /* a GPU is a new one in each segment; set before the first sample */
	size_t count;
	size_t *of_row; /* the number of each row of the last sample */

	size_t capacity;
	struct map hosts;
};

/*
 * Fills OF_ROW for one sample's GPUS. Rows of one host and partition are of the same GPU if they
 * agree in the PCI address and UUID that both have. If they share neither field, the index decides,
 * or else the place in the sample.
 */
void gpu_ids_assign(struct gpu_ids *ids, const struct table *gpus, int64_t segment);
void gpu_ids_free(struct gpu_ids *ids);

/* The place in GPUS of CLIENT's partition, or else of its GPU; -1 if there is none. */
int gpu_row_of_client(const struct table *gpus, const struct value *client);
