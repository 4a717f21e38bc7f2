/* SPDX-License-Identifier: MIT */
#include "live/event-counts.h"

#include "events/merger.h"
#include "live/kernel-log.h"
#include "util/alloc.h"

/* A fault that no recovery has ended. Of several, the first is the cause of the others. */
struct fault {
	const char *action; /* NULL if there is none */
	char name[24];
};

struct gpu_counts {
	int64_t resets;
	int64_t xid;
	bool has_recovered;
	int64_t recovered_at; /* the uptime */
	struct fault fault;
	struct fault bus_fault;
};

struct event_counts {
	struct kernel_log log;
	struct merger *merger;
	struct gpu_counts gpus[GPU_LIMIT];
};

static void note_fault(struct fault *fault, const struct event *event)
{
	if (fault->action)
		return;
	fault->action = event->action;
	if (event->kind == KIND_XID)
		snprintf(fault->name, sizeof(fault->name), "xid %d", event->code);
	else
		text_copy(fault->name, sizeof(fault->name), event_kind_name(event->kind));
}

static void count_for(struct gpu_counts *gpu, const struct event *event)
{
	gpu->resets += event->kind == KIND_RESET;
	if (event->kind == KIND_XID)
		gpu->xid = event->code;
	if (event->flags & RECOVERS)
		gpu->fault.action = NULL;
	if (event->flags & (RECOVERS | RECOVERS_BUS))
		gpu->bus_fault.action = NULL;
	if (event->severity == SEVERITY_FAULT) {
		note_fault(event->kind == KIND_PCIE ? &gpu->bus_fault : &gpu->fault, event);
	} else if (event->kind == KIND_HANG || event->kind == KIND_RESET) {
		gpu->has_recovered = true;
		gpu->recovered_at = event->uptime;
	}
}

static void count(void *context, const struct event *event)
{
	struct event_counts *counts = context;
	const struct gpu_list *gpu_list = counts->log.gpu_list;

	if (event->gpu >= 0)
		count_for(&counts->gpus[event->gpu], event);
	/* A driver that is loaded anew names no GPU, and starts all of its own afresh. */
	for (size_t i = 0; i < gpu_list->n_entries; i++)
		if (event->kind == KIND_NO_ROW && !*event->device && event->driver &&
		    text_equal(event->driver, gpu_list->entries[i].gpu.driver))
			count_for(&counts->gpus[i], event);
}

static void merge(void *merger, const struct event *event, UNUSED size_t length)
{
	merger_add(merger, event);
}

struct event_counts *event_counts_open(const struct field_set *fields,
				       const struct gpu_list *gpu_list, bool is_stream)
{
	if (field_set_next(fields, FIRST_LOG_FIELD) > LAST_LOG_FIELD)
		return NULL;

	struct event_counts *counts = xcalloc(1, sizeof(*counts));

	counts->merger = merger_new(count, counts);
	counts->log.gpu_list = gpu_list;
	counts->log.is_followed = is_stream;
	kernel_log_open(&counts->log);
	return counts;
}

static void fill_row(const struct event_counts *counts, size_t index, struct value *row)
{
	const struct gpu_counts *gpu = &counts->gpus[index];
	const struct fault *fault = gpu->fault.action ? &gpu->fault : &gpu->bus_fault;

	row[GPU_RESETS] = value_number(gpu->resets);
	row[GPU_XID] = value_number(gpu->xid);
	row[GPU_EVENT_FAULT] = value_text(fault->action ? fault->name : "none");
	row[GPU_EVENT_ACTION] = value_text(fault->action ?: ACTION_NONE);
	row[GPU_EVENT_RECOVERED] =
		value_number(gpu->has_recovered && counts->log.uptime - gpu->recovered_at < HOUR);
	for (size_t id = FIRST_LOG_FIELD; id <= LAST_LOG_FIELD && counts->log.error; id++)
		row[id] = kernel_log_failure(&counts->log);
	if (counts->log.gpu_list->entries[index].gpu.vendor_id != VENDOR_NVIDIA)
		row[GPU_XID] = value_missing(VALUE_UNSUPPORTED);
}

void event_counts_fill(struct event_counts *counts, struct sample *sample, bool quiet)
{
	if (!counts)
		return;

	kernel_log_read(&counts->log, merge, counts->merger);
	merger_release(counts->merger, 0);
	if (!quiet)
		kernel_log_report_loss(&counts->log);
	for (enum row_kind kind = 0; kind < ROW_KIND_COUNT; kind++) {
		for (size_t r = 0; r < sample->tables[kind].n_rows; r++) {
			struct value *row = table_row(&sample->tables[kind], r);

			if ((kind == ROWS_CLIENT ||
			     (kind == ROWS_GPU && !value_ok(&row[GPU_PARTITION]))) &&
			    value_ok(&row[GPU_INDEX]))
				fill_row(counts, (size_t)row[GPU_INDEX].number, row);
		}
	}
}

void event_counts_close(struct event_counts *counts)
{
	if (!counts)
		return;
	merger_finish(counts->merger, true);
	kernel_log_close(&counts->log);
	free(counts);
}
