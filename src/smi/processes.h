/* SPDX-License-Identifier: MIT */
/* Which processes to list. Scripts kill them, and take an empty list for a free GPU. */
#pragma once

#include "smi/gpus.h"

enum smi_listing {
	/* On NVIDIA, those with a compute context; elsewhere, those that are known to compute. */
	LIST_COMPUTE,
	/* On NVIDIA all, as the real program has it; elsewhere, still only those that compute. */
	LIST_MONITORED,
	/* Graphics clients too, on any vendor: for reports that are read and not acted on. */
	LIST_ALL,
};

struct smi_processes {
	const struct value **rows;
	size_t count;
};

void smi_processes_needs(struct sampler_request *request);
/* By pid, except that LIST_COMPUTE on NVIDIA keeps NVML's order. */
struct smi_processes smi_processes(const struct smi_view *view, const struct smi_gpu *gpu,
				   enum smi_listing listing);
void smi_processes_free(struct smi_processes *processes);

/* Why the GPU's list may lack processes, as a code of NVML's; 0 if it was read. */
int smi_processes_failure(const struct smi_gpu *gpu);

/* C, G, C+G, M, M+C and so on. */
const char *smi_process_type(const struct smi_gpu *gpu, const struct value *process);
