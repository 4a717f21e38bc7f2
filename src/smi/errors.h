/* SPDX-License-Identifier: MIT */
/* What nvidia-smi says, and exits with, when the driver or a GPU fails. */
#pragma once

#include "smi/gpus.h"

void smi_errors_needs(struct field_set *fields);
/* Complains if the view has only NVIDIA's GPUs and NVML did not start. */
enum smi_exit smi_check_nvml(const struct smi_view *view);
/* Complains that there is nothing to show, or names the failure of NVIDIA's driver behind that. */
enum smi_exit smi_no_devices(const struct gpu_list *gpu_list);
/* Complains that NVML gave this process none of its GPUs, of which ROW is one. */
enum smi_exit smi_all_withheld(const struct value *row);
bool smi_inforom_is_corrupt(const struct smi_gpu *gpu);
/* The code for the GPUs that could not be read, or not their processes. Names them on stderr. */
enum smi_exit smi_check_gpus(const struct smi_view *view, bool lists_only_processes);
