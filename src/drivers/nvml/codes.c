/* SPDX-License-Identifier: MIT */
#include "drivers/nvml/codes.h"

#include "drivers/nvml/abi.h"
#include "util/macros.h"

static const struct {
	uint8_t reason;
	const char *text;
} codes[] = {
	[NV_SUCCESS] = { VALUE_OK, "Success" },
	[NV_ERROR_UNINITIALIZED] = { VALUE_INVALID, "Uninitialized" },
	[NV_ERROR_INVALID_ARGUMENT] = { VALUE_INVALID, "Invalid Argument" },
	[NV_ERROR_NOT_SUPPORTED] = { VALUE_UNSUPPORTED, "Not Supported" },
	[NV_ERROR_NO_PERMISSION] = { VALUE_DENIED, "Insufficient Permissions" },
	[NV_ERROR_ALREADY_INITIALIZED] = { VALUE_INVALID, "Already Initialized" },
	[NV_ERROR_NOT_FOUND] = { VALUE_UNSUPPORTED, "Not Found" },
	[NV_ERROR_INSUFFICIENT_SIZE] = { VALUE_INVALID, "Insufficient Size" },
	[NV_ERROR_INSUFFICIENT_POWER] = { VALUE_INVALID, "Insufficient External Power" },
	[NV_ERROR_DRIVER_NOT_LOADED] = { VALUE_INVALID, "Driver Not Loaded" },
	[NV_ERROR_TIMEOUT] = { VALUE_TIMEOUT, "Timeout" },
	[NV_ERROR_IRQ_ISSUE] = { VALUE_INVALID, "Interrupt Request Issue" },
	[NV_ERROR_LIBRARY_NOT_FOUND] = { VALUE_INVALID, "NVML Shared Library Not Found" },
	[NV_ERROR_FUNCTION_NOT_FOUND] = { VALUE_UNSUPPORTED, "Function Not Found" },
	[NV_ERROR_CORRUPTED_INFOROM] = { VALUE_INVALID, "Corrupted infoROM" },
	[NV_ERROR_GPU_IS_LOST] = { VALUE_LOST, "GPU is lost" },
	[NV_ERROR_RESET_REQUIRED] = { VALUE_INVALID, "GPU requires reset" },
	[NV_ERROR_OPERATING_SYSTEM] = { VALUE_DENIED,
					"GPU access blocked by the operating system" },
	[NV_ERROR_LIB_RM_VERSION_MISMATCH] = { VALUE_INVALID, "Driver/library version mismatch" },
	[NV_ERROR_IN_USE] = { VALUE_INVALID, "In use by another client" },
	[NV_ERROR_MEMORY] = { VALUE_INVALID, "Insufficient Memory" },
	[NV_ERROR_NO_DATA] = { VALUE_PENDING, "No data" },
	[NV_ERROR_VGPU_ECC_NOT_SUPPORTED] = { VALUE_UNSUPPORTED, "vGPU ECC not supported" },
	[NV_ERROR_INSUFFICIENT_RESOURCES] = { VALUE_INVALID, "Insufficient Resources" },
	[NV_ERROR_FREQ_NOT_SUPPORTED] = { VALUE_UNSUPPORTED, "Invalid Frequency" },
	[NV_ERROR_ARGUMENT_VERSION_MISMATCH] = { VALUE_UNSUPPORTED, "Argument version mismatch" },
	[NV_ERROR_DEPRECATED] = { VALUE_UNSUPPORTED,
				  "Requested functionality has been deprecated" },
	[NV_ERROR_NOT_READY] = { VALUE_TIMEOUT, "System is not in ready state" },
	[NV_ERROR_GPU_NOT_FOUND] = { VALUE_INVALID, "No supported GPUs were found" },
	[NV_ERROR_INVALID_STATE] = { VALUE_INVALID,
				     "Resource not in correct state to perform requested operation" },
};

static const struct nvml_fault faults[] = {
	{ NV_ERROR_INSUFFICIENT_POWER, "does not get enough power",
	  "check that all its power cables are attached and seated" },
	{ NV_ERROR_IRQ_ISSUE, "does not deliver its interrupts",
	  "look for the cause in the kernel log" },
	{ NV_ERROR_CORRUPTED_INFOROM, "has a corrupt infoROM",
	  "ask the card's vendor to repair or replace it" },
	{ NV_ERROR_RESET_REQUIRED, "needs a reset",
	  "stop its processes and run NVIDIA's nvidia-smi --gpu-reset" },
};

static bool is_known(int code)
{
	return code >= 0 && (size_t)code < ARRAY_SIZE(codes);
}

enum value_state nvml_code_reason(int code)
{
	return is_known(code) ? codes[code].reason : VALUE_INVALID;
}

const char *nvml_code_text(int code)
{
	return is_known(code) ? codes[code].text : "Unknown Error";
}

const struct nvml_fault *nvml_code_fault(int code)
{
	for (size_t i = 0; i < ARRAY_SIZE(faults); i++)
		if (faults[i].code == code)
			return &faults[i];
	return NULL;
}
