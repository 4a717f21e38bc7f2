/* SPDX-License-Identifier: MIT */
#include "drivers/nvml/query.h"

#include "drivers/driver.h"
#include "util/clock.h"

#define HANDLE_RETRY_INTERVAL SECOND
#define SUPPORT_RECHECK_INTERVAL (10 * SECOND)

bool nvml_pci_address(const struct nvml_pci_info *pci, struct pci_address *address)
{
	char bus_id[sizeof(pci->bus_id) + 1];

	/* Only the text has the function number. */
	snprintf(bus_id, sizeof(bus_id), "%.*s", (int)sizeof(pci->bus_id), pci->bus_id);
	return pci_address_parse(bus_id, address);
}

static bool has_address(struct nvml_device *handle, const struct pci_address *address)
{
	struct nvml_pci_info pci = { 0 };
	struct pci_address found;

	return NVML(nvmlDeviceGetPciInfo_v3, handle, &pci) == NV_SUCCESS &&
	       nvml_pci_address(&pci, &found) && pci_address_compare(&found, address) == 0;
}

/* Without a match, an index that failed may be this GPU, so its code is the answer. */
static enum nvml_code search_by_index(const struct pci_address *address,
				      struct nvml_device **handle)
{
	enum nvml_code failure = NV_ERROR_NOT_FOUND;
	unsigned int count = 0;
	const enum nvml_code counting = NVML(nvmlDeviceGetCount_v2, &count);

	if (counting != NV_SUCCESS)
		return counting;
	for (unsigned int index = 0; index < MIN(count, GPU_LIMIT); index++) {
		const enum nvml_code code = NVML(nvmlDeviceGetHandleByIndex_v2, index, handle);

		if (code != NV_SUCCESS)
			failure = code;
		else if (has_address(*handle, address))
			return NV_SUCCESS;
	}
	return failure;
}

static enum nvml_code handle_by_index(unsigned int index, struct nvml_device **handle)
{
	*handle = index < ARRAY_SIZE(library_gpus.handles)
			  ? atomic_exchange(&library_gpus.handles[index], NULL)
			  : NULL;
	return *handle ? NV_SUCCESS : NVML(nvmlDeviceGetHandleByIndex_v2, index, handle);
}

enum nvml_code nvml_find_handle(const struct gpu *gpu, struct nvml_device **handle)
{
	char bus_id[PCI_ADDRESS_SIZE];
	enum nvml_code direct, searched;

	if (gpu->library_index >= 0)
		return handle_by_index((unsigned int)gpu->library_index, handle);
	if (!gpu->on_pci)
		return NV_ERROR_NOT_FOUND;

	direct = NVML(nvmlDeviceGetHandleByPciBusId_v2, pci_address_format(bus_id, &gpu->address),
		      handle);
	if (direct == NV_SUCCESS)
		return direct;
	/* The failure may be that of another GPU, which NVML met on the way to this one. */
	searched = search_by_index(&gpu->address, handle);
	/* A lookup that is not offered, or that refuses the address, says nothing of the GPU. */
	const bool refused = direct == NV_ERROR_FUNCTION_NOT_FOUND ||
			     direct == NV_ERROR_NOT_SUPPORTED ||
			     direct == NV_ERROR_INVALID_ARGUMENT;

	return searched == NV_SUCCESS || refused ? searched : direct;
}

static void connect_gpu(struct query *query)
{
	struct nvml_gpu *kept = query->kept;
	struct nvml_device *handle = NULL;

	if (!kept->holds_library) {
		kept->failure = library_acquire(query->reading);
		if (kept->failure != NV_SUCCESS)
			return;
		kept->holds_library = true;
	}

	const enum nvml_code code = nvml_find_handle(query->gpu, &handle);
	if (code == NV_ERROR_NOT_FOUND && kept->failure != code)
		library_gpus.not_found++;
	kept->failure = code;
	if (kept->failure == NV_SUCCESS)
		kept->handle = handle;
	else
		kept->retry_time = clock_monotonic() + HANDLE_RETRY_INTERVAL;
}

static enum value_state reason_for_no_start(enum nvml_code code)
{
	switch (code) {
	case NV_ERROR_UNKNOWN:
		/* A container without /dev/nvidia* gets this. */
		return VALUE_DENIED;
	case NV_ERROR_DRIVER_NOT_LOADED:
	case NV_ERROR_LIBRARY_NOT_FOUND:
	case NV_ERROR_LIB_RM_VERSION_MISMATCH:
	case NV_ERROR_GPU_NOT_FOUND:
		/* These codes are about what is installed, and say nothing of the GPU. */
		return VALUE_UNSUPPORTED;
	default:
		return nvml_code_reason(code);
	}
}

static enum value_state explain_no_handle(struct query *query)
{
	const enum nvml_code code = query->kept->failure;

	if (!query->kept->holds_library)
		return reason_for_no_start(code);

	const enum value_state reason = query_reason(query, code);
	if (code == NV_ERROR_NOT_FOUND || reason == VALUE_DENIED) {
		reading_note(
			query->reading,
			"NVML does not show this process every NVIDIA GPU; a container or job sees only those that it was given");
		return VALUE_DENIED;
	}
	/* That is what a GPU that has fallen off the bus gives. */
	return code == NV_ERROR_UNKNOWN || code == NV_ERROR_GPU_NOT_FOUND ? VALUE_LOST : reason;
}

bool query_attach(struct query *query)
{
	struct nvml_gpu *kept = query->kept;

	if (query->tried_attaching)
		return query->handle;
	query->tried_attaching = true;

	if (!kept->handle && clock_monotonic() >= kept->retry_time) {
		/* Without persistence mode, getting the handle is as slow as the start. */
		driver_loading(true);
		connect_gpu(query);
		driver_loading(false);
	}
	query->handle = kept->handle;
	if (!query->handle) {
		query->reason = explain_no_handle(query);
		query->lost = query->reason == VALUE_LOST;
	}
	return query->handle;
}

/* The missing value of a GPU for which query_attach() got no handle. */
static struct value query_unreached(const struct query *query)
{
	return value_failed(query->reason, query->kept->failure);
}

const char *query_gpu_name(const struct query *query, char text[PCI_ADDRESS_SIZE])
{
	if (query->gpu->on_pci)
		return pci_address_format(text, &query->gpu->address);
	snprintf(text, PCI_ADDRESS_SIZE, "%d of NVML", query->gpu->library_index);
	return text;
}

bool query_wants(struct query *query, enum gpu_field field)
{
	if (!reading_wants(query->reading, field) ||
	    field_set_has(&query->kept->unsupported, field))
		return false;
	if (query_attach(query)) {
		query->has_asked = true;
		return true;
	}
	reading_put(query->reading, field, query_unreached(query),
		    "NVML, which does not reach this GPU");
	return false;
}

bool query_wants_any(struct query *query, const enum gpu_field *fields, size_t n_fields)
{
	bool any = false;

	for (size_t i = 0; i < n_fields; i++)
		any |= query_wants(query, fields[i]);
	return any;
}

enum value_state query_reason(struct query *query, enum nvml_code code)
{
	const enum value_state reason = nvml_code_reason(code);

	query->lost |= reason == VALUE_LOST;
	query->fault = query->fault ?: nvml_code_fault(code);
	return reason;
}

struct value query_failure(struct query *query, enum nvml_code code)
{
	return value_failed(query_reason(query, code), MIN(code, NV_ERROR_UNKNOWN));
}

struct value query_value(struct query *query, enum nvml_code code, unsigned long long number,
			 int64_t scale)
{
	int64_t scaled;

	if (code != NV_SUCCESS)
		return query_failure(query, code);
	if (__builtin_mul_overflow(number, scale, &scaled))
		return value_missing(VALUE_INVALID);
	return value_number(scaled);
}

/* Virtual and embedded GPUs answer 0 where they have no figure. */
static bool is_never_zero(enum gpu_field field)
{
	return (field >= GPU_PCIE_GEN && field <= GPU_PCIE_WIDTH_MAX) || field == GPU_POWER_LIMIT ||
	       field == GPU_FREQ_MAX || field == GPU_FREQ_MEM_MAX;
}

void query_put(struct query *query, enum gpu_field field, enum nvml_code code,
	       unsigned long long number, int64_t scale, const char *source)
{
	if (code == NV_SUCCESS && number == 0 && is_never_zero(field))
		code = NV_ERROR_NOT_SUPPORTED;
	reading_put(query->reading, field, query_value(query, code, number, scale), source);
}

void query_put_text(struct query *query, enum gpu_field field, enum nvml_code code,
		    const char *text, const char *source)
{
	if (code == NV_SUCCESS && *text)
		reading_set_text(query->reading, field, text, source);
	else
		reading_put(query->reading, field,
			    query_failure(query, code ?: NV_ERROR_NOT_SUPPORTED), source);
}

/* No field that gpuq asks for is negative or has 32 bits; those come out as UINT_MAX. */
static unsigned int decode_field(const struct nvml_field_value *entry)
{
	double number;

	switch (entry->type) {
	case NV_VALUE_TYPE_DOUBLE:
		number = entry->as_double;
		break;
	case NV_VALUE_TYPE_UNSIGNED_INT:
		return entry->as_uint;
	case NV_VALUE_TYPE_UNSIGNED_LONG:
		number = (double)entry->as_ulong;
		break;
	case NV_VALUE_TYPE_UNSIGNED_LONG_LONG:
		number = (double)entry->as_ullong;
		break;
	case NV_VALUE_TYPE_SIGNED_LONG_LONG:
		number = (double)entry->as_llong;
		break;
	case NV_VALUE_TYPE_SIGNED_INT:
		number = entry->as_int;
		break;
	case NV_VALUE_TYPE_UNSIGNED_SHORT:
		return entry->as_ushort;
	default:
		return UINT_MAX;
	}
	return number >= 0 && number < UINT_MAX ? (unsigned int)(number + 0.5) : UINT_MAX;
}

enum nvml_code query_field(struct query *query, unsigned int id, unsigned int scope,
			   unsigned int *number)
{
	struct nvml_field_value entry = { .id = id, .scope = scope };
	const enum nvml_code code =
		NVML(nvmlDeviceGetFieldValues, query->handle, 1, &entry) ?: entry.code;

	*number = decode_field(&entry);
	/* A driver older than the field refuses its id. */
	return code == NV_ERROR_INVALID_ARGUMENT ? NV_ERROR_NOT_SUPPORTED : code;
}

void query_begin(struct query *query, struct device *device, struct reading *reading)
{
	struct nvml_gpu *kept = device->data;
	const int64_t now = clock_monotonic();

	*query = (struct query){ .gpu = &device->gpu, .kept = kept, .reading = reading };
	if (now >= kept->recheck_time || (reading->extras & WANT_SOURCES)) {
		kept->unsupported = (struct field_set){ 0 };
		kept->recheck_time = now + SUPPORT_RECHECK_INTERVAL;
	}
}

void query_end(struct query *query)
{
	struct reading *reading = query->reading;
	char name[PCI_ADDRESS_SIZE];

	if (query->fault) {
		reading_set(reading, GPU_NVML_FAULT, query->fault->code, "NVML");
		reading_note(reading, "GPU %s %s; %s", query_gpu_name(query, name),
			     query->fault->finding, query->fault->remedy);
	}
	if (query->lost || query->fault) {
		/* A reset makes the handle stale. */
		query->kept->handle = NULL;
		nvml_activity_close(&query->kept->activity);
		query->kept->unsupported = (struct field_set){ 0 };
	}
	if (query->lost) {
		reading_give_up(reading, VALUE_LOST);
	} else if (query->handle) {
		for (size_t field = 0; field < GPU_FIELD_COUNT; field++) {
			const struct cell *cell = &reading->cells[field];

			/* smi prints other words for a deprecated call, and so needs its code. */
			if (cell->tried && cell->state == VALUE_UNSUPPORTED &&
			    cell->error != NV_ERROR_DEPRECATED)
				field_set_add(&query->kept->unsupported, field);
		}
	} else if (query->tried_attaching) {
		/* So that what is missing now is asked for again, when NVML may have started. */
		reading_give_up(reading,
				query->reason == VALUE_TIMEOUT ? VALUE_TIMEOUT : VALUE_UNSUPPORTED);
	}
}
