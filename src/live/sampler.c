/* SPDX-License-Identifier: MIT */
#include "live/sampler.h"

#include "linux/hotplug.h"
#include "live/clients/clients.h"
#include "live/gpu-choice.h"
#include "select/device-filter.h"
#include "util/alloc.h"
#include "util/clock.h"
#include "util/signals.h"

/* A reading that is this much older than a library's start does not belong to the same sample. */
#define STALE (100 * MILLISECOND)

struct sampler *sampler_open(const struct sampler_request *request)
{
	struct sampler *sampler = xcalloc(1, sizeof(*sampler));

	sampler->request = *request;
	sampler->fields = request->fields;
	if (request->let_sleep && request->interval)
		field_set_add(&sampler->fields, GPU_UTIL);
	dossier_add_inputs(&sampler->fields);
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
	if (request->roster && request->roster->was_discovered && !request->interval) {
		sampler->roster = *request->roster;
		*request->roster = (struct roster){ 0 };
	} else {
		roster_discover(&sampler->roster);
	}

	sampler->collector = collector_open(&(struct collector_config){
		.deadline = request->deadline,
		.second_chance = MIN(request->deadline, (request->interval ?: request->window) / 2),
		.concurrent = request->interval || sampler->roster.n_members > 1,
	});
	choice_make(sampler);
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

/* Reads everything once, at BEGAN on the boot clock. Returns whether the client scan answered. */
static bool read_all(struct sampler *sampler, const struct ticker *ticker, int64_t *began,
		     bool again)
{
	const int64_t start = clock_monotonic();

	*began = clock_boot();

	struct stamp stamp = {
		.time = clock_wall(),
		.elapsed = ticker->taken ? *began - ticker->start : 0,
		.missed = ticker->missed,
		.host = sysroot_hostname(),
	};

	for (size_t i = 0; i < sampler->roster.n_members && sampler->request.sources; i++)
		dossier_forget(&sampler->records[i].dossier);

	round_ask(sampler, JOB_READ, &sampler->fields, sampler->extras, true);
	if (!ticker->taken) {
		/* The readings began only when the library had started. */
		const int64_t delay = MAX(collector_loaded_at(sampler->collector) - start, 0);

		stamp.time += delay;
		*began += delay;
	}
	round_make_rows(sampler, &sampler->fields, &stamp);
	return clients_collect(sampler->clients, &sampler->roster, &sampler->sample, again);
}

/* Reads those GPUs again that answered while a library was still starting for the others. */
static void refresh_stale(struct sampler *sampler, const struct ticker *ticker, int64_t *began,
			  bool *scan_answered)
{
	const int64_t oldest = collector_loaded_at(sampler->collector) - STALE;
	bool any = false;

	FOREACH_SELECTED(i, sampler) {
		struct record *record = &sampler->records[i];

		record->is_current =
			!record->dossier.answer.time || record->dossier.answer.time >= oldest;
		any |= !record->is_current;
	}
	if (any)
		*scan_answered = read_all(sampler, ticker, began, true);
	FOREACH_SELECTED(i, sampler)
		sampler->records[i].is_current = false;
}

static void take_note(struct sampler *sampler, bool scan_answered)
{
	bool answered = scan_answered && !sample_has_reason(sampler, VALUE_TIMEOUT) &&
			!sample_has_reason(sampler, VALUE_LOST);

	FOREACH_SELECTED(i, sampler) {
		const struct member *member = &sampler->roster.members[i];

		answered &= member->state == GPU_IS_ACTIVE || member->state == GPU_IS_ASLEEP;
		if (sampler->request.let_sleep)
			rest_observe(&sampler->records[i].rest, member,
				     table_row(&sampler->sample.gpus, member->row)[GPU_UTIL],
				     clock_monotonic());
	}
	if (!answered)
		sampler->status = STATUS_UNANSWERED;
}

struct sample *sampler_take(struct sampler *sampler, struct ticker *ticker)
{
	const bool first = !ticker->taken;
	int64_t began;

	if (!first && sampler->hotplug && hotplug_update(sampler->hotplug, &sampler->roster))
		choice_update(sampler);
	if (sampler->request.let_sleep)
		round_choose_resting(sampler, first);

	bool scan_answered = read_all(sampler, ticker, &began, false);
	if (first && choice_complete(sampler))
		scan_answered = read_all(sampler, ticker, &began, false);
	if (first && sample_has_reason(sampler, VALUE_PENDING)) {
		round_pause(sampler);
		scan_answered = read_all(sampler, ticker, &began, true);
	} else if (first) {
		refresh_stale(sampler, ticker, &began, &scan_answered);
	}
	/* What was cut short by a signal did not time out. */
	if (signals_stopping())
		return NULL;

	ticker_mark(ticker, began);
	take_note(sampler, scan_answered);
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

const struct roster *sampler_roster(const struct sampler *sampler)
{
	return &sampler->roster;
}

const char *sampler_source(const struct sampler *sampler, size_t index, enum gpu_field field)
{
	return clients_source(sampler->clients, index, field)
		       ?: dossier_source(&sampler->records[index].dossier, field);
}

enum status sampler_close(struct sampler *sampler)
{
	const enum status status = sampler->status;

	clients_close(sampler->clients);
	collector_close(sampler->collector);
	hotplug_close(sampler->hotplug);
	if (sampler->filter)
		device_filter_free(sampler->filter);
	for (size_t i = 0; i < sampler->n_records; i++)
		dossier_free(&sampler->records[i].dossier);
	free(sampler->records);
	roster_free(&sampler->roster);
	sample_free(&sampler->sample);
	free(sampler);
	return status;
}
