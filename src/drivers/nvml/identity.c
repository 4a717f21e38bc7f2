/* SPDX-License-Identifier: MIT */
/* What a GPU is, and the modes that it is set to. */
#include "drivers/nvml/query.h"

#define QUERY_TEXT(query, field, symbol, ...)                                                 \
	do {                                                                                  \
		if (query_wants(query, field)) {                                              \
			char text[NV_TEXT_SIZE + 1] = "";                                     \
			query_put_text(query, field,                                          \
				       NVML(symbol, ##__VA_ARGS__, text, NV_TEXT_SIZE), text, \
				       #symbol);                                              \
		}                                                                             \
	} while (0)

static void read_driver_version(struct query *query)
{
	char text[NV_TEXT_SIZE + 1];

	query_put_text(query, GPU_DRIVER_VERSION, library_driver_version(text), text,
		       "nvmlSystemGetDriverVersion");
}

static void read_cuda_version(struct query *query)
{
	char text[32];
	int version = 0;
	const enum nvml_code code = NVML(nvmlSystemGetCudaDriverVersion, &version);

	snprintf(text, sizeof(text), "%d.%d", version / 1000, version % 1000 / 10);
	query_put_text(query, GPU_CUDA_VERSION, code, version > 0 ? text : "",
		       "nvmlSystemGetCudaDriverVersion");
}

static void read_arch(struct query *query)
{
	char text[32];
	int major = 0, minor = 0;
	const enum nvml_code code =
		NVML(nvmlDeviceGetCudaComputeCapability, query->handle, &major, &minor);

	snprintf(text, sizeof(text), "sm_%d%d", major, minor);
	query_put_text(query, GPU_ARCH, code, major > 0 ? text : "",
		       "nvmlDeviceGetCudaComputeCapability");
}

static void read_subsystem(struct query *query)
{
	char text[16];
	struct nvml_pci_info pci = { 0 };
	const enum nvml_code code = NVML(nvmlDeviceGetPciInfo_v3, query->handle, &pci);

	snprintf(text, sizeof(text), "%04x:%04x", pci.subsystem_id & 0xffff,
		 pci.subsystem_id >> 16);
	query_put_text(query, GPU_PCI_SUBSYSTEM, code, text, "nvmlDeviceGetPciInfo_v3");
}

static void read_class(struct query *query)
{
	struct nvml_pci_details pci = { .version = NV_VERSION(pci, 1) };
	const enum nvml_code code = NVML(nvmlDeviceGetPciInfoExt, query->handle, &pci);

	query_put(query, GPU_PCI_CLASS, code, pci.base_class << 16 | pci.sub_class << 8, 1,
		  "nvmlDeviceGetPciInfoExt");
}

static void read_pstate(struct query *query)
{
	char text[16];
	unsigned int pstate = NV_PSTATE_UNKNOWN;
	const enum nvml_code code = NVML(nvmlDeviceGetPerformanceState, query->handle, &pstate);

	snprintf(text, sizeof(text), "P%u", pstate);
	query_put_text(query, GPU_PSTATE, code, pstate <= NV_PSTATE_15 ? text : "",
		       "nvmlDeviceGetPerformanceState");
}

/* The field's words are in the order of NVML's numbers. */
static void put_mode(struct query *query, enum gpu_field field, enum nvml_code code,
		     unsigned int number, const char *source)
{
	const char *found = "";

	FIELD_WORDS_FOREACH(word, &gpu_schema()->fields[field])
		if (number-- == 0)
			found = word;
	query_put_text(query, field, code, found, source);
}

static void read_mode(struct query *query, enum gpu_field field,
		      __typeof__(nvml_api.nvmlDeviceGetComputeMode) get, const char *source)
{
	unsigned int mode = 0;
	const enum nvml_code code = get ? get(query->handle, &mode) : NV_ERROR_FUNCTION_NOT_FOUND;

	put_mode(query, field, code, mode, source);
}

static void read_mode_pair(struct query *query, enum gpu_field field, enum gpu_field after_reset,
			   __typeof__(nvml_api.nvmlDeviceGetEccMode) get, const char *source)
{
	unsigned int mode = 0, pending = 0;
	const enum nvml_code code =
		get ? get(query->handle, &mode, &pending) : NV_ERROR_FUNCTION_NOT_FOUND;

	put_mode(query, field, code, mode, source);
	query_put(query, after_reset, code, pending, 1, source);
}

static void read_modes(struct query *query)
{
	if (query_wants(query, GPU_MODE_PERSISTENCE))
		read_mode(query, GPU_MODE_PERSISTENCE, nvml_api.nvmlDeviceGetPersistenceMode,
			  "nvmlDeviceGetPersistenceMode");
	if (query_wants(query, GPU_MODE_COMPUTE))
		read_mode(query, GPU_MODE_COMPUTE, nvml_api.nvmlDeviceGetComputeMode,
			  "nvmlDeviceGetComputeMode");
	QUERY_UINT(query, GPU_MODE_ACCOUNTING, 1, nvmlDeviceGetAccountingMode);
	QUERY_UINT(query, GPU_ACCOUNTING_SIZE, 1, nvmlDeviceGetAccountingBufferSize);
	QUERY_UINT(query, GPU_MODE_POWER, 1, nvmlDeviceGetPowerManagementMode);
	QUERY_PAIR(query, GPU_MODE_GSP, GPU_MODE_GSP_DEFAULT, 1, nvmlDeviceGetGspFirmwareMode);
	QUERY_UINT(query, GPU_DISPLAY_ATTACHED, 1, nvmlDeviceGetDisplayMode);
	QUERY_UINT(query, GPU_DISPLAY_ACTIVE, 1, nvmlDeviceGetDisplayActive);
	if (QUERY_WANTS_ANY(query, GPU_MODE_ECC, GPU_MODE_ECC_PENDING))
		read_mode_pair(query, GPU_MODE_ECC, GPU_MODE_ECC_PENDING,
			       nvml_api.nvmlDeviceGetEccMode, "nvmlDeviceGetEccMode");
	if (QUERY_WANTS_ANY(query, GPU_MODE_MIG, GPU_MODE_MIG_PENDING))
		read_mode_pair(query, GPU_MODE_MIG, GPU_MODE_MIG_PENDING,
			       nvml_api.nvmlDeviceGetMigMode, "nvmlDeviceGetMigMode");
}

static void read_inforom(struct query *query)
{
	QUERY_TEXT(query, GPU_INFOROM_IMAGE, nvmlDeviceGetInforomImageVersion, query->handle);
	QUERY_TEXT(query, GPU_INFOROM_OEM, nvmlDeviceGetInforomVersion, query->handle,
		   NV_INFOROM_OEM);
	QUERY_TEXT(query, GPU_INFOROM_ECC, nvmlDeviceGetInforomVersion, query->handle,
		   NV_INFOROM_ECC);
	QUERY_TEXT(query, GPU_INFOROM_POWER, nvmlDeviceGetInforomVersion, query->handle,
		   NV_INFOROM_POWER);
	if (query_wants(query, GPU_INFOROM_CORRUPT)) {
		const enum nvml_code code = NVML(nvmlDeviceValidateInforom, query->handle);
		const bool corrupt = code == NV_ERROR_CORRUPTED_INFOROM;

		query_put(query, GPU_INFOROM_CORRUPT, corrupt ? NV_SUCCESS : code, corrupt, 1,
			  "nvmlDeviceValidateInforom");
	}
}

void nvml_read_identity(struct query *query)
{
	QUERY_TEXT(query, GPU_NAME, nvmlDeviceGetName, query->handle);
	QUERY_TEXT(query, GPU_UUID, nvmlDeviceGetUUID, query->handle);
	QUERY_TEXT(query, GPU_SERIAL, nvmlDeviceGetSerial, query->handle);
	QUERY_TEXT(query, GPU_VBIOS, nvmlDeviceGetVbiosVersion, query->handle);
	if (query_wants(query, GPU_DRIVER_VERSION))
		read_driver_version(query);
	QUERY_UINT(query, GPU_MINOR, 1, nvmlDeviceGetMinorNumber);
	if (query->gpu->library_index >= 0 && query_wants(query, GPU_NVML_INDEX))
		reading_set(query->reading, GPU_NVML_INDEX, query->gpu->library_index, "NVML");
	QUERY_UINT(query, GPU_NVML_INDEX, 1, nvmlDeviceGetIndex);
	QUERY_UINT(query, GPU_GENERATION, 1, nvmlDeviceGetArchitecture);
	if (query_wants(query, GPU_CUDA_VERSION))
		read_cuda_version(query);
	if (query_wants(query, GPU_ARCH))
		read_arch(query);
	if (query_wants(query, GPU_PSTATE))
		read_pstate(query);
	if (!query->gpu->path[0] && query_wants(query, GPU_PCI_SUBSYSTEM))
		read_subsystem(query);
	if (!query->gpu->pci_class && query_wants(query, GPU_PCI_CLASS))
		read_class(query);
	read_modes(query);
	read_inforom(query);
	if (query->kept->holds_library)
		reading_set(query->reading, GPU_NVML_COUNT, library_gpus.counted, "NVML");
	if (query->tried_attaching && !query->handle && query->kept->holds_library)
		reading_set(query->reading, GPU_NVML_HANDLE_ERROR, query->kept->failure, "NVML");
}
