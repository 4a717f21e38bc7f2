/* SPDX-License-Identifier: MIT */
/*
 * A sample as nvidia-smi would see it. Scripts turn its indexes into device ordinals, so it has
 * the GPUs of one vendor, numbered as that vendor numbers them.
 */
#pragma once

#include "live/sampler.h"
#include "smi/exit.h"

struct smi_gpu {
	const struct gpu_entry *entry;
	const struct value *row; /* the rows of its partitions follow */
	int64_t index;
	bool is_nvidia; /* bound to NVIDIA's driver */
	long driver_branch; /* of NVIDIA's driver, such as 590; else 0 */
};

/* A zeroed view is empty. A view points into its sample. */
struct smi_view {
	const struct sample *sample;
	struct smi_gpu *gpus; /* the GPUs that -i chose, by index */
	size_t n_gpus;
	size_t n_attached; /* also the GPUs that -i left out */
	size_t capacity;
};

/* The GPUs to read. */
struct smi_choice {
	char *devices; /* as -d takes them; NULL for all. The caller frees it. */
	bool any_vendor; /* the user chose the GPUs */
	bool is_narrow; /* of NVIDIA's, only those that -i names, since bringing one up is slow */
	bool needs_check; /* narrowing took NVML's order to be the bus's; see smi_choice_holds() */
};

/* For when GPUQ_DEVICE names none. IDS is the value of -i, or NULL for a whole vendor's GPUs. */
struct smi_choice smi_choose(const struct sampler_request *request, const char *ids);
/* Whether NVML numbers the GPUs of SAMPLE as they lie on the bus. */
bool smi_choice_holds(const struct sample *sample, const struct gpu_list *gpu_list);
/* Adds the fields that smi_view_build() looks at. */
void smi_view_needs(const char *ids, struct field_set *fields);
/* Complains if there is nothing to show. */
enum smi_exit smi_view_build(struct smi_view *view, const struct sample *sample,
			     const struct gpu_list *gpu_list, const char *ids,
			     const struct smi_choice *choice);
void smi_view_free(struct smi_view *view);

/* The rows of a GPU's MIG instances, from 0; NULL after the last. */
const struct value *smi_instance(const struct smi_view *view, const struct smi_gpu *gpu,
				 size_t place);

/* In NVIDIA's form, and made from the address where another vendor's GPU has none like it. */
#define SMI_UUID_SIZE 48
const char *smi_uuid(char text[SMI_UUID_SIZE], const struct smi_gpu *gpu);
