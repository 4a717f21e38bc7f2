/* SPDX-License-Identifier: MIT */
#include "smi/processes.h"

#include "drivers/nvml/abi.h"
#include "linux/sysroot.h"
#include "util/alloc.h"
#include "util/text.h"

void smi_processes_needs(struct sampler_request *request)
{
	request->clients = true;
	/* A context with no memory in it still keeps a GPU from being free. */
	request->idle_clients = true;
	/* If the count is missing, its reason says whether the list can be trusted. */
	field_set_add(&request->fields, GPU_CLIENTS);
	field_set_add(&request->fields, CLIENT_PID);
	field_set_add(&request->fields, CLIENT_KIND);
	field_set_add(&request->fields, CLIENT_FOREIGN);
	field_set_add(&request->fields, CLIENT_COMPUTES);
}

/* No kind's name is part of another's. */
static bool has_kind(const struct value *process, const char *kind)
{
	return value_ok(&process[CLIENT_KIND]) && strstr(process[CLIENT_KIND].text, kind);
}

const char *smi_process_type(const struct smi_gpu *gpu, const struct value *process)
{
	const bool graphics = has_kind(process, "G");

	/* One connection serves both, and macOS does not tell which is done. */
	if (sysroot_is_mac())
		return "C+G";
	if (has_kind(process, "MPS") && has_kind(process, "C") && graphics)
		return "M+C+G";
	if (has_kind(process, "MPS"))
		return has_kind(process, "C") ? "M+C" : "M";
	if (gpu->is_nvidia ? has_kind(process, "C") : value_is_set(&process[CLIENT_COMPUTES]))
		return graphics ? "C+G" : "C";
	return "G";
}

static bool is_listed(const struct smi_gpu *gpu, const struct value *process,
		      enum smi_listing listing)
{
	if (process[GPU_INDEX].number != gpu->row[GPU_INDEX].number ||
	    !value_ok(&process[CLIENT_PID]) || process[CLIENT_PID].number <= 0)
		return false;
	/* A process without a kind only holds a device node, and is in none of NVML's lists. */
	if (gpu->is_nvidia && !value_ok(&process[CLIENT_KIND]))
		return false;
	if (sysroot_is_mac())
		return true;
	if (gpu->is_nvidia)
		return listing != LIST_COMPUTE || has_kind(process, "C") ||
		       has_kind(process, "MPS");
	return !value_is_set(&process[CLIENT_FOREIGN]) &&
	       (listing == LIST_ALL || value_is_set(&process[CLIENT_COMPUTES]));
}

/* The place of PROCESS in NVML's list if there is one, else its pid. */
static int64_t rank(const struct value *process, const struct reading *nvml)
{
	for (size_t i = 0; nvml && i < MIN(nvml->n_processes, VENDOR_PROCESS_LIMIT); i++) {
		if (nvml->processes[i].pid == process[CLIENT_PID].number)
			return (int64_t)i;
	}
	return process[CLIENT_PID].number;
}

static int compare_ranks(const void *a, const void *b, void *nvml)
{
	const int64_t first = rank(*(const struct value *const *)a, nvml);
	const int64_t second = rank(*(const struct value *const *)b, nvml);

	return (first > second) - (first < second);
}

struct smi_processes smi_processes(const struct smi_view *view, const struct smi_gpu *gpu,
				   enum smi_listing listing)
{
	const struct table *clients = &view->sample->clients;
	const struct reading *nvml = listing == LIST_COMPUTE ? gpu->entry->reading : NULL;
	struct smi_processes list = { .rows = xcalloc(clients->n_rows + 1, sizeof(void *)) };

	for (size_t row = 0; row < clients->n_rows; row++) {
		if (is_listed(gpu, table_row(clients, row), listing))
			list.rows[list.count++] = table_row(clients, row);
	}
	qsort_r(list.rows, list.count, sizeof(void *), compare_ranks, (void *)nvml);
	return list;
}

int smi_processes_failure(const struct smi_gpu *gpu)
{
	const struct reading *reading = gpu->entry->reading;

	if (reading && reading->processes_error)
		return reading->processes_error;
	switch (gpu->row[GPU_CLIENTS].state) {
	case VALUE_TIMEOUT:
		return NV_ERROR_TIMEOUT;
	case VALUE_LOST:
	case VALUE_INVALID:
		return NV_ERROR_UNKNOWN;
	/* On a Mac the driver's list is the only one, so without it no process is known. */
	case VALUE_DENIED:
		return sysroot_is_mac() ? NV_ERROR_NO_PERMISSION : NV_SUCCESS;
	case VALUE_UNSUPPORTED:
		return sysroot_is_mac() ? NV_ERROR_NOT_SUPPORTED : NV_SUCCESS;
	default:
		return NV_SUCCESS;
	}
}

void smi_processes_free(struct smi_processes *processes)
{
	free(processes->rows);
}
