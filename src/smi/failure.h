/* SPDX-License-Identifier: MIT */
/* What nvidia-smi says, and exits with, when the driver or a GPU fails. */
#pragma once

#include "smi/view.h"

void smi_failure_needs(struct field_set *fields);
/* Complains if the view has only NVIDIA's GPUs and NVML did not start. */
enum smi_exit smi_check_nvml(const struct smi_view *view);
/* Complains that there is nothing to show, or names the failure of NVIDIA's driver behind that. */
enum smi_exit smi_no_devices(const struct roster *roster);
/* The code for the GPUs that are lost or silent. Names them on stderr. */
enum smi_exit smi_check_gpus(const struct smi_view *view);
