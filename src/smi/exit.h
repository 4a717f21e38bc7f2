/* SPDX-License-Identifier: MIT */
/* nvidia-smi's exit codes, most of which are NVML's, and its way to complain. */
#pragma once

#include <stdint.h>

#include "util/macros.h"

enum smi_exit {
	SMI_OK = 0,
	SMI_USAGE = 2,
	SMI_UNSUPPORTED = 3,
	SMI_DENIED = 4,
	SMI_NOT_FOUND = 6,
	SMI_NO_DRIVER = 9,
	SMI_NO_LIBRARY = 12,
	SMI_INFOROM = 14,
	SMI_LOST = 15,
	SMI_MISMATCH = 18,
	SMI_OTHER = 255,
};

/* The exit code for a failure with that code of NVML's. */
enum smi_exit smi_exit_for(int64_t nvml_code);
/*
 * Prints the text on stdout, as nvidia-smi does with errors, and returns CODE. It goes to stderr
 * too, since a script that greps stdout would take the lack of a match for health.
 */
PRINTF_LIKE(2, 3) enum smi_exit smi_complain(enum smi_exit code, const char *format, ...);
