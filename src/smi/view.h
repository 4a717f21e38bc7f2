/* SPDX-License-Identifier: MIT */
/*
 * A sample as nvidia-smi would see it. Scripts turn its indexes into device ordinals, so it has
 * the GPUs of one vendor, numbered as that vendor numbers them.
 */
#pragma once

#include "collect/sampler.h"
#include "smi/exit.h"

struct smi_gpu {
	const struct member *member;
	const struct value *row; /* the rows of its partitions follow */
	int64_t index;
	bool is_nvidia; /* bound to NVIDIA's driver */
	long driver_branch; /* of NVIDIA's driver, such as 590; else 0 */
};

/* Zeroed, it is empty. It points into the sample. */
struct smi_view {
	const struct sample *sample;
	struct smi_gpu *gpus; /* those that -i chose, by index */
	size_t n_gpus;
	size_t n_attached; /* with those that it did not */
	size_t capacity;
};

/* The GPUs to read when the user names none, as -d takes them; NULL for all. Free it. */
char *smi_choose_vendor(const struct sampler_request *request);
/* Adds the fields that smi_view_build() looks at. */
void smi_view_needs(const char *ids, struct field_set *fields);
/* With ANY_VENDOR, it has every GPU of the sample. Complains if there is nothing to show. */
enum smi_exit smi_view_build(struct smi_view *view, const struct sample *sample,
			     const struct roster *roster, const char *ids, bool any_vendor);
void smi_view_free(struct smi_view *view);

/* The rows of a GPU's MIG instances, from 0; NULL after the last. */
const struct value *smi_instance(const struct smi_view *view, const struct smi_gpu *gpu,
				 size_t place);

/* In NVIDIA's form, and made from the address where another vendor's GPU has none like it. */
#define SMI_UUID_SIZE 48
const char *smi_uuid(char text[SMI_UUID_SIZE], const struct smi_gpu *gpu);
