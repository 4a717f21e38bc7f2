/* SPDX-License-Identifier: MIT */
#include "smi/errors.h"

#include "drivers/nvml/abi.h"
#include "drivers/nvml/codes.h"
#include "smi/cell.h"
#include "smi/processes.h"

#define INIT_FAILED "Failed to initialize NVML: "

void smi_errors_needs(struct field_set *fields)
{
	field_set_add(fields, GPU_NVML_START_ERROR);
	field_set_add(fields, GPU_NVML_HANDLE_ERROR);
	field_set_add(fields, GPU_NVML_COUNT);
	field_set_add(fields, GPU_NVML_VERSION);
}

static enum smi_exit no_driver(void)
{
	return smi_complain(
		SMI_NO_DRIVER,
		"NVIDIA-SMI has failed because it couldn't communicate with the NVIDIA driver. Make sure that the latest NVIDIA driver is installed and running.\n");
}

static enum smi_exit mismatch(const struct value *version)
{
	smi_complain(SMI_MISMATCH, INIT_FAILED "Driver/library version mismatch");
	if (value_ok(version))
		smi_complain(SMI_MISMATCH, "NVML library version: %.*s",
			     smi_short_version_length(version->text), version->text);
	return SMI_MISMATCH;
}

static enum smi_exit explain_start(int64_t code, const struct value *version)
{
	switch (code) {
	case NV_ERROR_DRIVER_NOT_LOADED:
		return no_driver();
	case NV_ERROR_LIBRARY_NOT_FOUND:
		return smi_complain(
			SMI_NO_LIBRARY,
			"NVIDIA-SMI couldn't find libnvidia-ml.so library in your system. Please make sure that the NVIDIA Display Driver is properly installed and present in your system.\n"
			"Please also try adding directory that contains libnvidia-ml.so to your system PATH.");
	case NV_ERROR_LIB_RM_VERSION_MISMATCH:
		return mismatch(version);
	default:
		return smi_complain(smi_exit_for(code), INIT_FAILED "%s",
				    nvml_code_text((int)code));
	}
}

enum smi_exit smi_check_nvml(const struct smi_view *view)
{
	const struct value *failed = NULL;

	for (size_t i = 0; i < view->n_gpus; i++) {
		if (!view->gpus[i].is_nvidia)
			return SMI_OK;
		if (value_ok(&view->gpus[i].row[GPU_NVML_START_ERROR]))
			failed = view->gpus[i].row;
	}
	return failed ? explain_start(failed[GPU_NVML_START_ERROR].number,
				      &failed[GPU_NVML_VERSION])
		      : SMI_OK;
}

enum smi_exit smi_no_devices(const struct gpu_list *gpu_list)
{
	if (gpu_list->start_errors[LIBRARY_NVML])
		return explain_start(gpu_list->start_errors[LIBRARY_NVML], &(struct value){ 0 });
	for (size_t i = 0; i < gpu_list->n_entries; i++) {
		const struct gpu *gpu = &gpu_list->entries[i].gpu;

		if (gpu->vendor_id == VENDOR_NVIDIA && !gpu->driver[0])
			return no_driver();
	}
	return smi_complain(SMI_NOT_FOUND, "No devices were found");
}

enum smi_exit smi_all_withheld(const struct value *row)
{
	const struct value *count = &row[GPU_NVML_COUNT], *error = &row[GPU_NVML_HANDLE_ERROR];

	if (!value_ok(count) || !count->number || !value_ok(error) ||
	    nvml_code_reason((int)error->number) != VALUE_DENIED)
		return smi_no_devices(&(struct gpu_list){ 0 });
	return smi_complain(
		smi_exit_for(error->number),
		"No devices were found. Please make sure /dev/nvidia* files are readable by current user.");
}

static const char *cause_of(int code)
{
	if (code == NV_ERROR_GPU_IS_LOST)
		return "GPU is lost.  Reboot the system to recover this GPU";
	if (code == NV_ERROR_INSUFFICIENT_POWER)
		return "Unable to communicate with GPU because it is insufficiently powered.";
	return nvml_code_text(code);
}

/* NVML's code for a GPU that could not be read at all, or 0. A failed call shows in its cell. */
static int failure_of(const struct smi_gpu *gpu)
{
	const struct value *error = &gpu->row[GPU_NVML_HANDLE_ERROR];

	if (value_ok(error))
		return (int)error->number;
	if (gpu->entry->state == GPU_IS_TIMEOUT && !(gpu->is_nvidia && gpu->entry->reading))
		return NV_ERROR_TIMEOUT;
	return gpu->entry->state == GPU_IS_LOST ? NV_ERROR_GPU_IS_LOST : NV_SUCCESS;
}

/* A list of processes that could not be read must not pass for a free GPU. */
static enum smi_exit check_processes(const struct smi_gpu *gpu, bool lists_only_processes)
{
	const int code = smi_processes_failure(gpu);
	const enum value_state reason = nvml_code_reason(code);
	const bool refused = reason == VALUE_DENIED || reason == VALUE_UNSUPPORTED;

	/* A report says so in the list's place, and its other values are still of use. */
	if (code == NV_SUCCESS || (refused && !lists_only_processes))
		return SMI_OK;
	dprintf(STDERR_FILENO, "Unable to list the processes of GPU %d: %s\n", (int)gpu->index,
		nvml_code_text(code));
	return !refused ? SMI_OTHER : reason == VALUE_DENIED ? SMI_DENIED : SMI_UNSUPPORTED;
}

bool smi_inforom_is_corrupt(const struct smi_gpu *gpu)
{
	return value_is_set(&gpu->row[GPU_INFOROM_CORRUPT]);
}

/* On stderr, since the rows go on: in a list of pids to kill, an address would read as one. */
static enum smi_exit check_gpu(const struct smi_gpu *gpu, bool lists_only_processes)
{
	const struct value *pci = &gpu->row[GPU_PCI];
	const int code = failure_of(gpu);

	if (code == NV_SUCCESS)
		return check_processes(gpu, lists_only_processes)
			       ?: (smi_inforom_is_corrupt(gpu) ? SMI_INFOROM : SMI_OK);
	dprintf(STDERR_FILENO, "Unable to determine the device handle for GPU %s: %s\n",
		value_ok(pci) ? pci->text : "N/A", cause_of(code));
	return smi_exit_for(code);
}

enum smi_exit smi_check_gpus(const struct smi_view *view, bool lists_only_processes)
{
	enum smi_exit worst = SMI_OK;

	for (size_t i = 0; i < view->n_gpus; i++) {
		const enum smi_exit code = check_gpu(&view->gpus[i], lists_only_processes);

		/* Scripts let the warning about an infoROM pass, so it must not hide a failure. */
		if (code != SMI_OK && (worst == SMI_OK || worst == SMI_INFOROM))
			worst = code;
	}
	return worst;
}
