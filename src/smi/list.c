/* SPDX-License-Identifier: MIT */
/* -L: a line for each GPU and MIG instance. */
#include <inttypes.h>

#include "smi/cell.h"
#include "smi/mode.h"
#include "util/text.h"

static const char *text_of(const struct value *value)
{
	return value_ok(value) ? value->text : "N/A";
}

static enum smi_exit prepare(UNUSED const struct smi_options *options,
			     struct sampler_request *request, UNUSED struct buffer *header)
{
	field_set_add(&request->fields, GPU_NAME);
	field_set_add(&request->fields, GPU_UUID);
	request->partitions = true;
	return SMI_OK;
}

static void print_instance(const struct value *row, struct buffer *out)
{
	/* An instance's name is the GPU's, then MIG and the profile. */
	const char *profile = strstr(text_of(&row[GPU_NAME]), "MIG ");

	buffer_printf(out, "  %-15s Device %2" PRId64 ": (UUID: %s)\n", profile ?: "MIG",
		      row[GPU_PARTITION].number, text_of(&row[GPU_UUID]));
}

static void print(UNUSED const struct smi_options *options, const struct smi_view *view,
		  struct buffer *out)
{
	for (const struct smi_gpu *gpu = view->gpus; gpu < view->gpus + view->n_gpus; gpu++) {
		char uuid[SMI_UUID_SIZE];

		buffer_printf(out, "GPU %" PRId64 ": %s (UUID: %s)\n", gpu->index,
			      text_of(&gpu->row[GPU_NAME]), smi_uuid(uuid, gpu) ?: "N/A");
		for (size_t n = 0; smi_instance(view, gpu, n); n++)
			print_instance(smi_instance(view, gpu, n), out);
	}
}

const struct smi_mode smi_list = { prepare, print };
