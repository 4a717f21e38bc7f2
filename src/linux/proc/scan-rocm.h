/* SPDX-License-Identifier: MIT */
/* KFD's own accounts of ROCm processes. Anyone may read them, and that wakes nothing. */
#pragma once

#include "linux/proc/scanner-survey.h"

/* Zeroed, it is empty. */
struct rocm {
	struct kfd_topology topology;
	unsigned int epoch;
	int64_t topology_expires;

	struct rocm_use *uses;
	size_t n_uses;
	size_t capacity;
};

/* Reads them anew, if SCAN_REQUEST is about any AMD GPU. */
void rocm_read(struct rocm *rocm, const struct scan_request *scan_request);
