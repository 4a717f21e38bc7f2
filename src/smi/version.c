/* SPDX-License-Identifier: MIT */
#include "smi/version.h"

#include "smi/cell.h"
#include "smi/mode.h"

#define LAST_OLD_LAYOUT 550
#define FIRST_RENAMING_DRIVER 610

void smi_versions_needs(struct field_set *fields)
{
	field_set_add(fields, GPU_DRIVER_VERSION);
	field_set_add(fields, GPU_CUDA_VERSION);
}

static const char *first_known(const struct smi_view *view, enum gpu_field field)
{
	for (size_t i = 0; i < view->n_gpus; i++) {
		if (value_ok(&view->gpus[i].row[field]))
			return view->gpus[i].row[field].text;
	}
	return "N/A";
}

bool smi_has_old_layout(const struct smi_view *view)
{
	return view->gpus[0].driver_branch && view->gpus[0].driver_branch <= LAST_OLD_LAYOUT;
}

struct smi_versions smi_versions(const struct smi_view *view)
{
	const long branch = view->gpus[0].driver_branch;
	const char *driver = first_known(view, GPU_DRIVER_VERSION);

	return (struct smi_versions){
		.program = branch ? driver : PACKAGE_NAME "-" PACKAGE_VERSION,
		.driver = driver,
		.cuda = first_known(view, GPU_CUDA_VERSION),
		.is_nvidia = branch > 0,
		.renamed = branch >= FIRST_RENAMING_DRIVER,
	};
}

static enum smi_exit prepare(UNUSED const struct smi_options *options,
			     struct sampler_request *request, UNUSED struct buffer *header)
{
	smi_versions_needs(&request->fields);
	return SMI_OK;
}

static void print(UNUSED const struct smi_options *options, const struct smi_view *view,
		  struct buffer *out)
{
	const struct smi_versions versions = smi_versions(view);
	const char *nvml = versions.is_nvidia ? versions.driver : "N/A";

	buffer_printf(out, "NVIDIA-SMI version  : %s\n", versions.program);
	buffer_printf(out, "NVML version        : %.*s\n", smi_short_version_length(nvml), nvml);
	if (versions.renamed)
		buffer_printf(out,
			      "DRIVER version      : Deprecated, see \"KMD version\" instead\n"
			      "CUDA version        : Deprecated, see \"CUDA UMD version\" instead\n"
			      "KMD version         : %s\n"
			      "CUDA UMD version    : %s\n",
			      versions.driver, versions.cuda);
	else
		buffer_printf(out,
			      "DRIVER version      : %s\n"
			      "CUDA Version        : %s\n",
			      versions.driver, versions.cuda);
}

const struct smi_mode smi_version = { prepare, print };
