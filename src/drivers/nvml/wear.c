/* SPDX-License-Identifier: MIT */
/* The detail of the memory's wear that smi prints: errors of SRAM, repairs, spare rows and pages.
 */
#include "drivers/nvml/query.h"

/* A GPU's table of retired pages has 64 places. */
#define PAGE_LIMIT 128

static bool wants_range(struct query *query, enum gpu_field first, enum gpu_field last)
{
	bool any = false;

	for (enum gpu_field field = first; field <= last; field++)
		any |= query_wants(query, field);
	return any;
}

static void read_sram(struct query *query)
{
	const char *source = "nvmlDeviceGetSramEccErrorStatus";
	struct nvml_sram_errors sram = { .version = NV_VERSION(sram, 1) };
	const enum nvml_code code = NVML(nvmlDeviceGetSramEccErrorStatus, query->handle, &sram);

	query_put(query, GPU_SRAM_PARITY, code, sram.parity, 1, source);
	query_put(query, GPU_SRAM_SECDED, code, sram.secded, 1, source);
	query_put(query, GPU_SRAM_EVER_PARITY, code, sram.ever_parity, 1, source);
	query_put(query, GPU_SRAM_EVER_SECDED, code, sram.ever_secded, 1, source);
	query_put(query, GPU_SRAM_L2, code, sram.l2, 1, source);
	query_put(query, GPU_SRAM_SM, code, sram.sm, 1, source);
	query_put(query, GPU_SRAM_MCU, code, sram.mcu, 1, source);
	query_put(query, GPU_SRAM_PCIE, code, sram.pcie, 1, source);
	query_put(query, GPU_SRAM_OTHER, code, sram.other, 1, source);
	query_put(query, GPU_SRAM_EXCEEDED, code, sram.exceeded != 0, 1, source);
}

static void read_repairs(struct query *query)
{
	const char *source = "nvmlDeviceGetRepairStatus";
	struct nvml_repairs repairs = { .version = NV_VERSION(repairs, 1) };
	const enum nvml_code code = NVML(nvmlDeviceGetRepairStatus, query->handle, &repairs);

	query_put(query, GPU_REPAIR_CHANNEL, code, repairs.channel != 0, 1, source);
	query_put(query, GPU_REPAIR_TPC, code, repairs.tpc != 0, 1, source);
}

static void read_unrepairable(struct query *query)
{
	struct nvml_unrepairable memory = { 0 };
	const enum nvml_code code =
		NVML(nvmlDeviceGetUnrepairableMemoryFlag_v1, query->handle, &memory);

	query_put(query, GPU_REPAIR_IMPOSSIBLE, code, memory.is_set != 0, 1,
		  "nvmlDeviceGetUnrepairableMemoryFlag_v1");
}

static void read_banks(struct query *query)
{
	const char *source = "nvmlDeviceGetRowRemapperHistogram";
	struct nvml_banks banks = { 0 };
	const enum nvml_code code = NVML(nvmlDeviceGetRowRemapperHistogram, query->handle, &banks);

	query_put(query, GPU_BANKS_MAX, code, banks.max, 1, source);
	query_put(query, GPU_BANKS_HIGH, code, banks.high, 1, source);
	query_put(query, GPU_BANKS_PARTIAL, code, banks.partial, 1, source);
	query_put(query, GPU_BANKS_LOW, code, banks.low, 1, source);
	query_put(query, GPU_BANKS_NONE, code, banks.none, 1, source);
}

/* The text starts with a blank, so that an empty list is a value too. */
static void put_list(struct query *query, enum gpu_field field, enum nvml_code code,
		     const unsigned long long *numbers, unsigned int count)
{
	AUTO(buffer_free) struct buffer text = { 0 };

	buffer_add_char(&text, ' ');
	for (unsigned int i = 0; i < count && code == NV_SUCCESS; i++)
		buffer_printf(&text, "%llx ", numbers[i]);
	query_put_text(query, field,
		       text.length > CELL_TEXT_LIMIT ? NV_ERROR_INSUFFICIENT_SIZE : code,
		       buffer_text(&text), "nvmlDeviceGetRetiredPages_v2");
}

static void list_pages(struct query *query, unsigned int cause, enum gpu_field pages_field,
		       enum gpu_field times_field)
{
	unsigned long long pages[PAGE_LIMIT] = { 0 }, times[PAGE_LIMIT] = { 0 };
	unsigned int count = PAGE_LIMIT;

	if (!QUERY_WANTS_ANY(query, pages_field, times_field))
		return;

	const enum nvml_code code =
		NVML(nvmlDeviceGetRetiredPages_v2, query->handle, cause, &count, pages, times);

	put_list(query, pages_field, code, pages, MIN(count, PAGE_LIMIT));
	put_list(query, times_field, code, times, MIN(count, PAGE_LIMIT));
}

void nvml_read_wear(struct query *query)
{
	if (wants_range(query, GPU_SRAM_PARITY, GPU_SRAM_EXCEEDED))
		read_sram(query);
	if (wants_range(query, GPU_REPAIR_CHANNEL, GPU_REPAIR_TPC))
		read_repairs(query);
	if (query_wants(query, GPU_REPAIR_IMPOSSIBLE))
		read_unrepairable(query);
	if (wants_range(query, GPU_BANKS_MAX, GPU_BANKS_NONE))
		read_banks(query);
	list_pages(query, NV_PAGE_RETIREMENT_CAUSE_MULTIPLE_SINGLE_BIT_ECC_ERRORS,
		   GPU_RETIRED_CORRECTED_PAGES, GPU_RETIRED_CORRECTED_TIMES);
	list_pages(query, NV_PAGE_RETIREMENT_CAUSE_DOUBLE_BIT_ECC_ERROR,
		   GPU_RETIRED_UNCORRECTED_PAGES, GPU_RETIRED_UNCORRECTED_TIMES);
}
