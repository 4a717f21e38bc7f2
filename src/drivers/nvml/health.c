/* SPDX-License-Identifier: MIT */
/* The PCIe link, errors of memory, and the recovery that the driver asks for. */
#include "drivers/nvml/query.h"

static void read_link(struct query *query)
{
	QUERY_UINT(query, GPU_PCIE_GEN, 1, nvmlDeviceGetCurrPcieLinkGeneration);
	QUERY_UINT(query, GPU_PCIE_WIDTH, 1, nvmlDeviceGetCurrPcieLinkWidth);
	QUERY_UINT(query, GPU_PCIE_GEN_MAX, 1, nvmlDeviceGetMaxPcieLinkGeneration);
	QUERY_UINT(query, GPU_PCIE_WIDTH_MAX, 1, nvmlDeviceGetMaxPcieLinkWidth);
	QUERY_UINT(query, GPU_PCIE_GEN_CARD, 1, nvmlDeviceGetGpuMaxPcieLinkGeneration);
	QUERY_UINT(query, GPU_PCIE_REPLAYS, 1, nvmlDeviceGetPcieReplayCounter);
	/* Each of these measures for 20 ms. */
	QUERY_UINT(query, GPU_PCIE_TX, 1024, nvmlDeviceGetPcieThroughput, NV_PCIE_UTIL_TX_BYTES);
	QUERY_UINT(query, GPU_PCIE_RX, 1024, nvmlDeviceGetPcieThroughput, NV_PCIE_UTIL_RX_BYTES);
}

static void read_ecc(struct query *query)
{
	static const struct {
		enum gpu_field total, dram, sram;
	} fields[2][2] = {
		[NV_MEMORY_ERROR_TYPE_CORRECTED] = {
			[NV_VOLATILE_ECC] = { GPU_ECC_CORRECTED, GPU_ECC_CORRECTED_DRAM, GPU_ECC_CORRECTED_SRAM },
			[NV_AGGREGATE_ECC] = { GPU_EVER_CORRECTED, GPU_EVER_CORRECTED_DRAM, GPU_EVER_CORRECTED_SRAM },
		},
		[NV_MEMORY_ERROR_TYPE_UNCORRECTED] = {
			[NV_VOLATILE_ECC] = { GPU_ECC_UNCORRECTED, GPU_ECC_UNCORRECTED_DRAM, GPU_ECC_UNCORRECTED_SRAM },
			[NV_AGGREGATE_ECC] = { GPU_EVER_UNCORRECTED, GPU_EVER_UNCORRECTED_DRAM, GPU_EVER_UNCORRECTED_SRAM },
		},
	};

	for (unsigned int type = 0; type < ARRAY_SIZE(fields); type++) {
		for (unsigned int span = 0; span < ARRAY_SIZE(fields[type]); span++) {
			QUERY_ULLONG(query, fields[type][span].total, 1,
				     nvmlDeviceGetTotalEccErrors, type, span);
			QUERY_ULLONG(query, fields[type][span].dram, 1,
				     nvmlDeviceGetMemoryErrorCounter, type, span,
				     NV_MEMORY_LOCATION_DRAM);
			QUERY_ULLONG(query, fields[type][span].sram, 1,
				     nvmlDeviceGetMemoryErrorCounter, type, span,
				     NV_MEMORY_LOCATION_SRAM);
		}
	}
}

static void read_remapped_rows(struct query *query)
{
	const char *source = "nvmlDeviceGetRemappedRows";
	unsigned int corrected = 0, uncorrected = 0, pending = 0, failed = 0;
	const enum nvml_code code = NVML(nvmlDeviceGetRemappedRows, query->handle, &corrected,
					 &uncorrected, &pending, &failed);

	query_put(query, GPU_REMAP_CORRECTED, code, corrected, 1, source);
	query_put(query, GPU_REMAP_UNCORRECTED, code, uncorrected, 1, source);
	query_put(query, GPU_REMAP_PENDING, code, pending != 0, 1, source);
	query_put(query, GPU_REMAP_FAILED, code, failed != 0, 1, source);
}

static void read_retired_pages(struct query *query, enum gpu_field field, unsigned int cause)
{
	unsigned long long unused_address;
	unsigned int count = 0;
	enum nvml_code code;

	if (!query_wants(query, field))
		return;
	/* With no room for their addresses, it says only how many there are. */
	code = NVML(nvmlDeviceGetRetiredPages, query->handle, cause, &count, &unused_address);
	query_put(query, field, code == NV_ERROR_INSUFFICIENT_SIZE ? NV_SUCCESS : code, count, 1,
		  "nvmlDeviceGetRetiredPages");
}

/* The recovery action has replaced the flag with that ID, and ACTIONS is a mask of those that set
 * it. */
static void read_reset_flag(struct query *query, enum gpu_field field, unsigned int id,
			    unsigned int actions)
{
	unsigned int number;
	enum nvml_code code;

	if (!query_wants(query, field))
		return;
	code = query_field(query, id, 0, &number);
	if (nvml_code_reason(code) == VALUE_UNSUPPORTED) {
		code = query_field(query, NV_FI_DEV_GET_GPU_RECOVERY_ACTION, 0, &number);
		/* A newer action may or may not include a reset. */
		if (number > NV_GPU_RECOVERY_ACTION_DRAIN_AND_RESET)
			code = code ?: NV_ERROR_NOT_SUPPORTED;
		else
			number = actions & 1U << number;
	}
	query_put(query, field, code, number != 0, 1, "nvmlDeviceGetFieldValues");
}

static void read_recovery(struct query *query)
{
	if (query_wants(query, GPU_NVML_RECOVERY)) {
		unsigned int action;
		const enum nvml_code code =
			query_field(query, NV_FI_DEV_GET_GPU_RECOVERY_ACTION, 0, &action);

		query_put(query, GPU_NVML_RECOVERY, code, action, 1, "nvmlDeviceGetFieldValues");
	}
	read_reset_flag(query, GPU_NVML_RESET, NV_FI_DEV_RESET_STATUS,
			1U << NV_GPU_RECOVERY_ACTION_GPU_RESET |
				1U << NV_GPU_RECOVERY_ACTION_NODE_REBOOT);
	read_reset_flag(query, GPU_NVML_DRAIN, NV_FI_DEV_DRAIN_AND_RESET_STATUS,
			1U << NV_GPU_RECOVERY_ACTION_DRAIN_AND_RESET);
}

void nvml_read_health(struct query *query)
{
	/* An integrated GPU has a PCI address, but no link behind it. */
	if (!nvml_is_integrated(query->gpu))
		read_link(query);
	read_ecc(query);
	read_recovery(query);
	if (QUERY_WANTS_ANY(query, GPU_REMAP_CORRECTED, GPU_REMAP_UNCORRECTED, GPU_REMAP_PENDING,
			    GPU_REMAP_FAILED))
		read_remapped_rows(query);
	read_retired_pages(query, GPU_RETIRED_CORRECTED,
			   NV_PAGE_RETIREMENT_CAUSE_MULTIPLE_SINGLE_BIT_ECC_ERRORS);
	read_retired_pages(query, GPU_RETIRED_UNCORRECTED,
			   NV_PAGE_RETIREMENT_CAUSE_DOUBLE_BIT_ECC_ERROR);
	QUERY_UINT(query, GPU_RETIRED_PENDING, 1, nvmlDeviceGetRetiredPagesPendingStatus);
}
