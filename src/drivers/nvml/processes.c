/* SPDX-License-Identifier: MIT */
/* NVML's three lists of processes, and their load, merged into one entry for each pid. */
#include <string.h>

#include "drivers/nvml/mig.h"
#include "util/alloc.h"
#include "util/clock.h"

/* A list can grow between the call that sizes it and the one that fills it. */
#define SLACK 64
#define ATTEMPTS 5
#define ENTRY_LIMIT 65536

/* The driver samples a GPU's only process between once and six times in this long. */
#define FRESH_SPAN SECOND
/* From this load on, in percent, some process must have a sample. */
#define CLEARLY_BUSY 10

static struct vendor_process *find_process(struct reading *reading, unsigned int pid)
{
	for (size_t i = 0; i < reading->n_processes; i++) {
		if ((unsigned int)reading->processes[i].pid == pid)
			return &reading->processes[i];
	}
	return NULL;
}

static int32_t instance_id(unsigned int id)
{
	return id <= INT32_MAX ? (int32_t)id : -1;
}

/* Returns false if there is no room for it. */
static bool add_process(struct reading *reading, const struct nvml_process *entry,
			enum process_kind kind)
{
	struct vendor_process *process = find_process(reading, entry->pid);

	if (!process) {
		if (reading->n_processes == VENDOR_PROCESS_LIMIT)
			return false;
		process = &reading->processes[reading->n_processes++];
		*process = (struct vendor_process){
			.pid = (int32_t)entry->pid,
			.partition = -1,
			.mig_gi = instance_id(entry->gpu_instance),
			.mig_ci = instance_id(entry->compute_instance),
		};
	}
	process->kinds |= kind;
	/* Every list gives the whole of a process's memory, so a sum would count it twice. */
	if (entry->memory <= INT64_MAX)
		process->memory = value_number(MAX(process->memory.number, (int64_t)entry->memory));
	return true;
}

typedef __typeof__(nvml_api.nvmlDeviceGetComputeRunningProcesses_v2) list_function;

struct list {
	enum process_kind kind;
	/* The _v2 call has the one layout that every driver agrees on. */
	list_function v2, v3;
};

static enum nvml_code add_entries(struct reading *reading, const char *entries, size_t count,
				  size_t stride, enum process_kind kind)
{
	for (size_t i = 0; i < count; i++) {
		struct nvml_process entry;

		memcpy(&entry, entries + i * stride, sizeof(entry));
		if (entry.pid == 0 || entry.pid > INT32_MAX || add_process(reading, &entry, kind))
			continue;
		reading_note(reading, "an NVIDIA GPU has over %d processes; the rest are left out",
			     VENDOR_PROCESS_LIMIT);
		return NV_ERROR_INSUFFICIENT_SIZE;
	}
	return NV_SUCCESS;
}

static enum nvml_code call_list(struct reading *reading, struct nvml_device *handle,
				list_function call, size_t stride, enum process_kind kind)
{
	unsigned int count = 0;

	if (!call)
		return NV_ERROR_FUNCTION_NOT_FOUND;
	for (int attempt = 0; attempt < ATTEMPTS && count < ENTRY_LIMIT; attempt++) {
		const unsigned int capacity = 2 * count + SLACK;
		AUTO(freep) void *entries = xcalloc(capacity, NV_WIDE_PROCESS_SIZE);
		enum nvml_code code;

		count = capacity;
		code = call(handle, &count, entries);
		if (code == NV_SUCCESS)
			return add_entries(reading, entries, MIN(count, capacity), stride, kind);
		if (code != NV_ERROR_INSUFFICIENT_SIZE)
			return code;
	}
	return NV_ERROR_INSUFFICIENT_SIZE;
}

static enum nvml_code read_list(struct reading *reading, struct nvml_device *handle,
				const struct list *list)
{
	const enum nvml_code code =
		call_list(reading, handle, list->v2, sizeof(struct nvml_process), list->kind);

	if (nvml_code_reason(code) != VALUE_UNSUPPORTED || !list->v3)
		return code;
	return call_list(reading, handle, list->v3, nvml_api.process_size_v3, list->kind);
}

/* Succeeds if every process of that GPU or instance is now in the reading. */
static enum nvml_code read_lists(struct query *query, struct nvml_device *handle)
{
	const struct list compute = { KIND_COMPUTE,
				      nvml_api.nvmlDeviceGetComputeRunningProcesses_v2,
				      nvml_api.nvmlDeviceGetComputeRunningProcesses_v3 };
	const struct list graphics = { KIND_GRAPHICS,
				       nvml_api.nvmlDeviceGetGraphicsRunningProcesses_v2,
				       nvml_api.nvmlDeviceGetGraphicsRunningProcesses_v3 };
	const struct list mps = { KIND_MPS, nvml_api.nvmlDeviceGetMPSComputeRunningProcesses_v2,
				  nvml_api.nvmlDeviceGetMPSComputeRunningProcesses_v3 };
	const struct list *const optional[] = { &graphics, &mps };
	enum nvml_code first = read_list(query->reading, handle, &compute);

	query_reason(query, first);
	for (size_t i = 0; i < ARRAY_SIZE(optional); i++) {
		const enum nvml_code code = read_list(query->reading, handle, optional[i]);

		/* A GPU that cannot run such processes has none. */
		if (query_reason(query, code) != VALUE_UNSUPPORTED)
			first = first ?: code;
	}
	return first;
}

static void place_in_instance(struct vendor_process *process, const struct mig_instance *instance)
{
	process->partition = instance->number;
	process->mig_gi = instance_id(instance->gpu_instance);
	process->mig_ci = instance_id(instance->compute_instance);
}

/* The whole GPU's lists need privilege under MIG, but those of a visible instance do not. */
static enum nvml_code read_instance_lists(struct query *query, const struct mig_instance *instance)
{
	struct reading *reading = query->reading;
	const size_t first = reading->n_processes;
	const enum nvml_code code = read_lists(query, instance->handle);

	for (size_t i = first; i < reading->n_processes; i++) {
		if (reading->processes[i].mig_gi < 0)
			place_in_instance(&reading->processes[i], instance);
	}
	return code;
}

static void assign_instance(struct reading *reading, const struct mig_instance *instance)
{
	for (size_t i = 0; i < reading->n_processes; i++) {
		struct vendor_process *process = &reading->processes[i];

		if (process->mig_gi >= 0 &&
		    process->mig_gi == instance_id(instance->gpu_instance) &&
		    process->mig_ci == instance_id(instance->compute_instance))
			place_in_instance(process, instance);
	}
}

static struct value share(unsigned int percent)
{
	return percent <= 100 ? value_number(percent * PERCENT) : value_missing(VALUE_INVALID);
}

static void set_every_load(struct reading *reading, struct value load)
{
	for (size_t i = 0; i < reading->n_processes; i++) {
		struct vendor_process *process = &reading->processes[i];

		process->util = process->util_mem = load;
		process->util_encode = process->util_decode = load;
	}
}

static bool is_quiet(struct query *query, __typeof__(nvml_api.nvmlDeviceGetEncoderUtilization) get)
{
	unsigned int percent = 0, period = 0;

	return !get || get(query->handle, &percent, &period) != NV_SUCCESS || percent == 0;
}

/* The GPU's own load leaves the video engines out. */
static bool is_idle(struct query *query)
{
	struct nvml_utilization rates = { 0 };

	return NVML(nvmlDeviceGetUtilizationRates, query->handle, &rates) == NV_SUCCESS &&
	       rates.gpu == 0 && is_quiet(query, nvml_api.nvmlDeviceGetEncoderUtilization) &&
	       is_quiet(query, nvml_api.nvmlDeviceGetDecoderUtilization);
}

static unsigned long long time_ago(int64_t span)
{
	return (unsigned long long)MAX(clock_wall() - span, 0);
}

/* Gives each process its newest sample, unless the GPU has gone idle since. Returns if any had one.
 */
static bool apply_samples(struct query *query, const struct nvml_process_sample *samples,
			  size_t count)
{
	struct reading *reading = query->reading;
	const unsigned long long since = count && is_idle(query) ? time_ago(FRESH_SPAN) : 0;
	AUTO(freep) unsigned long long *newest = xcalloc(reading->n_processes, sizeof(*newest));
	bool any = false;

	for (const struct nvml_process_sample *sample = samples; sample < samples + count;
	     sample++) {
		struct vendor_process *process = find_process(reading, sample->pid);

		if (!process ||
		    sample->timestamp < MAX(since, newest[process - reading->processes]))
			continue;
		newest[process - reading->processes] = sample->timestamp;
		process->util = share(sample->sm);
		process->util_mem = share(sample->memory);
		process->util_encode = share(sample->encoder);
		process->util_decode = share(sample->decoder);
		any = true;
	}
	for (size_t i = 0; i < reading->n_processes; i++)
		reading->processes[i].unsampled = any && !since && !newest[i];
	return any;
}

static enum nvml_code read_samples(struct query *query, bool *any)
{
	const unsigned long long since = time_ago(LOAD_SPAN);
	unsigned int count = 0;
	enum nvml_code code =
		NVML(nvmlDeviceGetProcessUtilization, query->handle, NULL, &count, since);

	if (code != NV_SUCCESS && code != NV_ERROR_INSUFFICIENT_SIZE)
		return code;
	for (int attempt = 0; attempt < ATTEMPTS && count < ENTRY_LIMIT; attempt++) {
		const unsigned int capacity = count + SLACK;
		AUTO(freep)
		struct nvml_process_sample *samples = xcalloc(capacity, sizeof(*samples));

		count = capacity;
		code = NVML(nvmlDeviceGetProcessUtilization, query->handle, samples, &count, since);
		if (code == NV_SUCCESS)
			*any = apply_samples(query, samples, MIN(count, capacity));
		if (code != NV_ERROR_INSUFFICIENT_SIZE)
			return code;
	}
	return NV_ERROR_INSUFFICIENT_SIZE;
}

static bool is_busy(struct query *query)
{
	struct nvml_utilization rates = { 0 };

	return NVML(nvmlDeviceGetUtilizationRates, query->handle, &rates) == NV_SUCCESS &&
	       rates.gpu >= CLEARLY_BUSY;
}

static void read_load(struct query *query)
{
	bool any = false;
	enum nvml_code code;

	/* Only a process that did something has a sample. */
	set_every_load(query->reading, value_number(0));
	code = read_samples(query, &any);
	if (code != NV_SUCCESS && code != NV_ERROR_NOT_FOUND)
		set_every_load(query->reading, query_failure(query, code));
	else if (!any && is_busy(query))
		/* The samples are late, or have another namespace's pids: 0 would be a guess. */
		set_every_load(query->reading, value_missing(VALUE_PENDING));
}

static void note_failure(struct query *query, enum nvml_code code)
{
	char name[PCI_ADDRESS_SIZE];

	query->reading->processes_error = (int)code;
	if (code != NV_SUCCESS && !query->reading->note)
		reading_note(query->reading, "NVML did not list the processes of GPU %s: %s",
			     query_gpu_name(query, name), nvml_code_text(code));
}

void nvml_read_processes(struct query *query)
{
	struct reading *reading = query->reading;
	struct mig_instance instances[PARTITION_LIMIT];

	if (!query_attach(query)) {
		reading->processes_state = query->reason;
		reading->processes_error = (int)query->kept->failure;
		return;
	}

	const enum nvml_code whole = read_lists(query, query->handle);
	/* "No data" is no list, and none is on its way. */
	reading->processes_state =
		whole == NV_ERROR_NO_DATA ? VALUE_INVALID : nvml_code_reason(whole);
	if (whole == NV_SUCCESS && reading->n_processes == 0)
		return;

	const size_t n_instances = nvml_list_instances(query, instances);
	/* The instances that a job was given are all that it needs to know of. */
	enum nvml_code failure =
		n_instances && reading->processes_state == VALUE_DENIED ? NV_SUCCESS : whole;

	for (size_t i = 0; i < n_instances; i++) {
		const enum nvml_code code =
			whole ? read_instance_lists(query, &instances[i]) : whole;

		failure = failure ?: code;
		assign_instance(reading, &instances[i]);
	}
	/* Without instances the ids in a list mean nothing, and need not be all ones. */
	for (size_t i = 0; i < reading->n_processes && n_instances == 0; i++)
		reading->processes[i].mig_gi = reading->processes[i].mig_ci = -1;
	note_failure(query, failure);
	/* The driver keeps no samples under MIG. */
	if ((reading->extras & WANT_PROCESS_LOAD) && reading->n_processes > 0 && n_instances == 0)
		read_load(query);
}
