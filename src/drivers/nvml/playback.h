/* SPDX-License-Identifier: MIT */
/* Keeps NVML's answers in a snapshot, and stands in for the library when one is read. */
#pragma once

#include "drivers/nvml/install.h"

/* Whether the sysroot has NVML's answers, and whether GPUQ_NVML had named that library. */
bool nvml_answers_exist(void);
bool nvml_answers_were_named(void);
/* Describes the library that answered, and loads nothing. False if none was found back then. */
bool nvml_answers_find(struct nvml_install *install);
/* After that, fills nvml_api with functions that give the kept answers. */
void nvml_answers_bind(void);
/* If a snapshot is being taken, keeps INSTALL, and from now on the answers of nvml_api. */
void nvml_answers_keep(const struct nvml_install *install);
