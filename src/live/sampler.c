/* SPDX-License-Identifier: MIT */
#include "live/sampler.h"

#include "linux/hotplug.h"
#include "linux/sysroot.h"
#include "live/clients/clients.h"
#include "live/event-counts.h"
#include "live/gpu-choice.h"
#include "live/health.h"
#include "select/device-filter.h"
#include "util/alloc.h"
#include "util/clock.h"
#include "util/shortage.h"
#include "util/signals.h"

/* A reading that is this much older than a library's start does not belong to the same sample. */
#define STALE (100 * MILLISECOND)
/* A shorter wait or delay changes no result, and is not worth a place in a recording. */
#define NOTICEABLE (20 * MILLISECOND)
/* Room for GPUs that are plugged in during a stream, without disturbing the others' rates. */
#define SPARE_SLOTS 8

struct sampler *sampler_open(const struct sampler_request *request)
{
	struct sampler *sampler = xcalloc(1, sizeof(*sampler));

	sampler->request = *request;
	sampler->fields = request->fields;
	if (request->let_sleep && request->interval)
		field_set_add(&sampler->fields, GPU_UTIL);
	health_add_inputs(sampler);
	gpu_rows_add_inputs(&sampler->fields);
	sample_init(&sampler->sample);
	if (request->devices)
		sampler->filter = device_filter_parse(request->devices);
	sampler->clients = clients_open(&sampler->request);
	sampler->extras = clients_reading_extras(sampler->clients) |
			  (request->sources ? WANT_SOURCES : 0) |
			  (request->partitions ? WANT_PARTITIONS : 0);

	if (request->interval)
		sampler->hotplug = hotplug_open();
	/* A stream must look after it has begun to watch, or it could miss a GPU for good. */
	if (request->gpu_list && request->gpu_list->was_discovered && !request->interval) {
		sampler->gpu_list = *request->gpu_list;
		*request->gpu_list = (struct gpu_list){ 0 };
	} else {
		gpu_list_discover(&sampler->gpu_list);
	}

	shortage_check();
	sampler->dispatcher = dispatcher_open(&(struct dispatcher_config){
		.deadline = request->deadline,
		.second_chance = MIN(request->deadline, (request->interval ?: request->window) / 2),
		.concurrent = request->interval || sampler->gpu_list.n_entries > 1,
		.spare_slots = request->interval ? SPARE_SLOTS : 0,
	});
	choose_gpus(sampler);
	sampler->event_counts =
		event_counts_open(&sampler->fields, &sampler->gpu_list, request->interval);
	return sampler;
}

static bool has_reason(const struct table *table, const struct field_set *fields,
		       enum value_state reason)
{
	FIELD_SET_FOREACH(field, fields)
		for (size_t row = 0; row < table->n_rows && field < table->schema->n_fields; row++)
			if (table_row(table, row)[field].state == reason)
				return true;
	return false;
}

static bool sample_has_reason(const struct sampler *sampler, enum value_state reason)
{
	return has_reason(&sampler->sample.gpus, &sampler->request.fields, reason) ||
	       has_reason(&sampler->sample.clients, &sampler->request.fields, reason);
}

/* START is the sample's time, on the monotonic clock. */
static void note_delays(struct sampler *sampler, int64_t start)
{
	FOREACH_SELECTED(i, sampler) {
		const struct gpu_entry *entry = &sampler->gpu_list.entries[i];
		const int64_t delay = entry->reading ? entry->reading->energy_time - start : 0;

		if (delay >= NOTICEABLE)
			table_row(&sampler->sample.gpus, entry->row)[GPU_DELAY] =
				value_number(delay);
	}
}

/* What could not be opened is not unsupported, and is tried afresh in the next sample. */
static void recover_from_shortage(struct sampler *sampler)
{
	struct table *gpus = &sampler->sample.gpus;

	FOREACH_SELECTED(i, sampler)
		sampler->gpu_list.entries[i].generation++;
	FIELD_SET_FOREACH(field, &sampler->fields) {
		if (field < GPU_UTIL || field >= GPU_FIELD_COUNT ||
		    gpu_schema()->fields[field].flags & (IDENTITY | INTERNAL))
			continue;
		for (size_t row = 0; row < gpus->n_rows; row++)
			if (table_row(gpus, row)[field].state == VALUE_UNSUPPORTED)
				table_row(gpus, row)[field] = value_missing(VALUE_INVALID);
	}
	sampler->status = STATUS_IO;
}

/* Reads everything once, at BEGAN on the boot clock. Returns whether the client scan answered. */
static bool read_all(struct sampler *sampler, const struct ticker *ticker, int64_t *began,
		     bool again)
{
	const int64_t waited = signals_time_waited() - sampler->waited_before;
	int64_t start = clock_monotonic();

	sampler->waited_before += waited;
	*began = clock_boot();

	struct stamp stamp = {
		.time = clock_wall(),
		.elapsed = ticker->taken ? *began - ticker->start : 0,
		.missed = ticker->missed,
		.waited = ticker->taken && waited >= NOTICEABLE ? waited : 0,
		.host = sysroot_hostname(),
	};

	/* A cache does not keep sources. */
	for (size_t i = 0; i < sampler->gpu_list.n_entries && sampler->request.sources; i++)
		sampler->gpu_list.entries[i].cache.is_open = false;

	sampler_run_jobs(sampler, JOB_READ, &sampler->fields, sampler->extras, true);
	if (!ticker->taken) {
		/* The readings began only when the library had started. */
		const int64_t delay = MAX(dispatcher_loaded_at(sampler->dispatcher) - start, 0);

		stamp.time += delay;
		*began += delay;
		start += delay;
		sampler->waited_before += delay;
	}
	sampler_make_rows(sampler, &sampler->fields, &stamp);
	note_delays(sampler, start);
	if (sampler->request.before_scan)
		sampler->request.before_scan(&sampler->sample);
	return clients_collect(sampler->clients, &sampler->gpu_list, &sampler->sample, again);
}

/* Reads again the GPUs that answered while a library was still starting for the others. */
static void refresh_stale(struct sampler *sampler, const struct ticker *ticker, int64_t *began,
			  bool *scan_answered)
{
	const int64_t oldest = dispatcher_loaded_at(sampler->dispatcher) - STALE;
	bool any = false;

	FOREACH_SELECTED(i, sampler) {
		struct gpu_entry *entry = &sampler->gpu_list.entries[i];

		entry->is_current = !entry->result.time || entry->result.time >= oldest;
		any |= !entry->is_current;
	}
	if (any)
		*scan_answered = read_all(sampler, ticker, began, true);
	FOREACH_SELECTED(i, sampler)
		sampler->gpu_list.entries[i].is_current = false;
}

static void note_outcome(struct sampler *sampler, bool scan_answered)
{
	bool answered = scan_answered && !sample_has_reason(sampler, VALUE_TIMEOUT) &&
			!sample_has_reason(sampler, VALUE_LOST);

	FOREACH_SELECTED(i, sampler) {
		struct gpu_entry *entry = &sampler->gpu_list.entries[i];

		answered &= entry->state == GPU_IS_ACTIVE || entry->state == GPU_IS_ASLEEP;
		if (sampler->request.let_sleep)
			idle_guess_observe(entry,
					   table_row(&sampler->sample.gpus, entry->row)[GPU_UTIL],
					   clock_monotonic());
	}
	if (shortage_take())
		recover_from_shortage(sampler);
	if (answered)
		return;
	shortage_explain_timeout();
	sampler->status = status_worst(sampler->status, STATUS_UNANSWERED);
}

struct sample *sampler_take(struct sampler *sampler, struct ticker *ticker)
{
	const bool first = !ticker->taken;
	int64_t began;

	if (!first && sampler->hotplug && gpu_list_update(&sampler->gpu_list, sampler->hotplug))
		choose_new_gpus(sampler);
	if (sampler->request.let_sleep)
		sampler_choose_left_alone(sampler, first);

	bool scan_answered = read_all(sampler, ticker, &began, false);
	if (first && choose_library_gpus(sampler))
		scan_answered = read_all(sampler, ticker, &began, false);
	if (first && sample_has_reason(sampler, VALUE_PENDING)) {
		sampler_pause(sampler);
		scan_answered = read_all(sampler, ticker, &began, true);
		if (clients_load_began(&sampler->gpu_list) &&
		    sample_has_reason(sampler, VALUE_PENDING)) {
			sampler_pause(sampler);
			scan_answered = read_all(sampler, ticker, &began, true);
		}
	} else if (first) {
		refresh_stale(sampler, ticker, &began, &scan_answered);
	}
	/* What was cut short by a signal did not time out. */
	if (signals_stopping())
		return NULL;

	event_counts_fill(sampler->event_counts, &sampler->sample, sampler->request.quiet_log);
	health_fill(sampler, first);
	ticker_mark(ticker, began);
	if (ticker->interval)
		shortage_tolerate();
	note_outcome(sampler, scan_answered);
	if (sampler->chose_partitions) {
		device_filter_keep(sampler->filter, &sampler->sample.gpus);
		device_filter_keep(sampler->filter, &sampler->sample.clients);
	}
	return &sampler->sample;
}

struct sample *sampler_next(struct sampler *sampler, struct ticker *ticker)
{
	enum ticker_event event;

	do
		event = ticker_wait(ticker, -1);
	while (event == TICKER_INTERRUPTED);
	return event == TICKER_DUE ? sampler_take(sampler, ticker) : NULL;
}

const struct gpu_list *sampler_gpu_list(const struct sampler *sampler)
{
	return &sampler->gpu_list;
}

const char *sampler_source(const struct sampler *sampler, size_t index, enum gpu_field field)
{
	const struct gpu_entry *entry = &sampler->gpu_list.entries[index];

	return clients_source(entry, field) ?: gpu_rows_source(&entry->result, field);
}

enum status sampler_close(struct sampler *sampler)
{
	const enum status status = sampler->status;

	event_counts_close(sampler->event_counts);
	clients_close(sampler->clients);
	dispatcher_close(sampler->dispatcher);
	hotplug_close(sampler->hotplug);
	if (sampler->filter)
		device_filter_free(sampler->filter);
	gpu_list_free(&sampler->gpu_list);
	sample_free(&sampler->sample);
	free(sampler);
	return status;
}
