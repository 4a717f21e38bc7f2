/* SPDX-License-Identifier: MIT */
/* The memory of a GPU or of a MIG instance. */
#pragma once

#include "drivers/nvml/query.h"

struct memory_figures {
	const char *source;
	struct value total;
	struct value used;
	struct value free;
	struct value reserved;
};

struct memory_figures nvml_get_memory(struct query *query, struct nvml_device *handle);
struct memory_figures nvml_get_bar1(struct query *query, struct nvml_device *handle);
