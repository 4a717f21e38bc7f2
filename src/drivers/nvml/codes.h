/* SPDX-License-Identifier: MIT */
/* What each of NVML's return codes means. Any number may be given; a strange one is unknown. */
#pragma once

#include "model/value.h"

/* Why a call that returned CODE gave no value; VALUE_OK if it did. */
enum value_state nvml_code_reason(int code);
/* NVML's own words, which scripts look for in nvidia-smi's output. */
const char *nvml_code_text(int code);

struct nvml_fault {
	int code;
	char finding[48]; /* follows "the GPU" */
	char remedy[72];
};

/* The fault of the hardware that CODE names, or NULL. */
const struct nvml_fault *nvml_code_fault(int code);
