/* SPDX-License-Identifier: MIT */
/* What the NVIDIA driver offers besides its struct driver. */
#pragma once

#include "drivers/reading.h"

/* Fills name, uuid, vbios and minor from the TEXT of a GPU's procfs information file. Cuts TEXT up.
 */
void nvml_procfs_parse(char *text, struct reading *reading, const char *source);
/* Before a helper starts: makes the listing bring up and list only that GPU, if NVML has it. */
void nvml_list_gpus_narrow(unsigned int index);
