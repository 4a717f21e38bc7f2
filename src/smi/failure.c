/* SPDX-License-Identifier: MIT */
#include "smi/failure.h"

#include "drivers/nvml/abi.h"
#include "smi/cell.h"

#define INIT_FAILED "Failed to initialize NVML: "

void smi_failure_needs(struct field_set *fields)
{
	field_set_add(fields, GPU_NVML_START_ERROR);
	field_set_add(fields, GPU_NVML_HANDLE_ERROR);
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
	case NV_ERROR_FUNCTION_NOT_FOUND:
		return smi_complain(
			SMI_NO_LIBRARY,
			"NVIDIA-SMI couldn't find libnvidia-ml.so library in your system.");
	case NV_ERROR_LIB_RM_VERSION_MISMATCH:
		return mismatch(version);
	case NV_ERROR_OPERATING_SYSTEM:
		return smi_complain(SMI_BLOCKED,
				    INIT_FAILED "GPU access blocked by the operating system");
	case NV_ERROR_NO_PERMISSION:
		return smi_complain(SMI_DENIED, INIT_FAILED "Insufficient Permissions");
	default:
		return smi_complain(SMI_OTHER, INIT_FAILED "Unknown Error");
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

enum smi_exit smi_no_devices(const struct roster *roster)
{
	if (roster->nvml_error)
		return explain_start(roster->nvml_error, &(struct value){ 0 });
	for (size_t i = 0; i < roster->n_members; i++) {
		const struct gpu *gpu = &roster->members[i].gpu;

		if (gpu->vendor_id == VENDOR_NVIDIA && !gpu->driver[0])
			return no_driver();
	}
	return smi_complain(SMI_NOT_FOUND, "No devices were found");
}

static enum smi_exit judge_gpu(const struct smi_gpu *gpu, const char **cause)
{
	const struct value *error = &gpu->row[GPU_NVML_HANDLE_ERROR];

	if (gpu->member->state == GPU_IS_TIMEOUT) {
		*cause = "Timeout";
		return SMI_OTHER;
	}
	if (value_ok(error) && error->number == NV_ERROR_UNKNOWN) {
		*cause = "Unknown Error";
		return SMI_OTHER;
	}
	*cause = "GPU is lost.  Reboot the system to recover this GPU";
	return gpu->member->state == GPU_IS_LOST ? SMI_LOST : SMI_OK;
}

/* A list of processes that could not be read must not pass for a free GPU. */
static enum smi_exit check_processes(const struct smi_gpu *gpu)
{
	const enum value_state state = gpu->row[GPU_CLIENTS].state;

	if (state != VALUE_TIMEOUT && state != VALUE_LOST && state != VALUE_INVALID)
		return SMI_OK;
	dprintf(STDERR_FILENO, "Unable to list the processes of GPU %d: %s\n", (int)gpu->index,
		value_state_name(state));
	return SMI_OTHER;
}

/* On stderr, since the rows go on: in a list of pids to kill, an address would read as one. */
enum smi_exit smi_check_gpus(const struct smi_view *view)
{
	enum smi_exit first = SMI_OK;

	for (size_t i = 0; i < view->n_gpus; i++) {
		const struct value *pci = &view->gpus[i].row[GPU_PCI];
		const char *cause;
		const enum smi_exit code = judge_gpu(&view->gpus[i], &cause);

		if (code != SMI_OK)
			dprintf(STDERR_FILENO,
				"Unable to determine the device handle for GPU %s: %s\n",
				value_ok(pci) ? pci->text : "N/A", cause);
		first = first ?: code ?: check_processes(&view->gpus[i]);
	}
	return first;
}
