/* SPDX-License-Identifier: MIT */
/* The versions at the head of the summary and of the reports. */
#pragma once

#include "smi/gpus.h"

/* Each is "N/A" if unknown: scripts take a CUDA version as proof that CUDA is there. */
struct smi_versions {
	const char *program; /* nvidia-smi has its driver's; without that driver, gpuq's own */
	const char *driver;
	const char *cuda;
	bool is_nvidia;
	bool renamed; /* from driver 610, they are the KMD and the CUDA UMD version */
};

void smi_versions_needs(struct field_set *fields);
/* Whether to lay the summary and the report out as nvidia-smi 550 does. */
bool smi_has_old_layout(const struct smi_view *view);
struct smi_versions smi_versions(const struct smi_view *view);
