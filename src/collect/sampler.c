/* SPDX-License-Identifier: MIT */
#include "collect/sampler.h"

#include <string.h>

#include "collect/clients/clients.h"
#include "collect/dossier.h"
#include "collect/hotplug.h"
#include "collect/rest.h"
#include "drivers/driver.h"
#include "drivers/nvml/census.h"
#include "select/devices.h"
#include "sys/alloc.h"
#include "sys/clock.h"
#include "sys/message.h"
#include "sys/signals.h"
#include "sys/text.h"

/* Room for GPUs that are plugged in during a stream, without disturbing the others' rates. */
#define SPARE_PLACES 8
/* A first sample that waited longer for a library is taken again, so that its time is true. */
#define SLOW_LOAD (50 * MILLISECOND)

/* What the sampler keeps for each member of the roster. */
struct record {
	struct dossier dossier;
	struct rest rest;
	bool held; /* a helper may have its files, nodes or perf events open */
};

struct sampler {
	struct sampler_request request;
	struct field_set fields; /* those asked for, and those that they come from */
	unsigned int extras;
	enum status status;

	struct roster roster;
	bool took_census;
	struct record *records;
	size_t n_records;
	struct device_filter *filter;
	bool chose_partitions; /* -d named a partition and not its GPU */

	struct collector *collector;
	struct clients *clients;
	struct hotplug *hotplug;
	struct sample sample;
};

#define FOREACH_SELECTED(i, sampler)                                 \
	for (size_t i = 0; (i) < (sampler)->roster.n_members; (i)++) \
		if ((sampler)->roster.members[i].selected)

static void make_room(struct sampler *sampler)
{
	const size_t n_members = sampler->roster.n_members;

	if (n_members <= sampler->n_records)
		return;

	const size_t n_records = n_members + (sampler->hotplug ? SPARE_PLACES : 0);
	sampler->records = xreallocarray(sampler->records, n_records, sizeof(struct record));
	memset(sampler->records + sampler->n_records, 0,
	       (n_records - sampler->n_records) * sizeof(struct record));
	sampler->n_records = n_records;
	collector_reserve(sampler->collector, n_records);
}

/* One round of jobs for the selected GPUs. Without ASK, they are taken to be as last seen. */
static void ask_gpus(struct sampler *sampler, enum job_kind kind, const struct field_set *fields,
		     unsigned int extras, bool ask)
{
	FOREACH_SELECTED(i, sampler) {
		const struct member *member = &sampler->roster.members[i];
		struct job job = dossier_job(&sampler->records[i].dossier, member, i, fields);

		job.kind = kind == JOB_READ && member->resting ? JOB_REST : kind;
		job.extras = extras;
		job.wake = sampler->request.wake;
		if (!member->present)
			job.kind = JOB_RELEASE;
		if (ask && (member->present || sampler->records[i].held)) {
			collector_ask(sampler->collector, i, &job);
			sampler->records[i].held = member->present;
		}
	}
	if (ask)
		collector_wait(sampler->collector);
	FOREACH_SELECTED(i, sampler)
		sampler->records[i].dossier.answer =
			!sampler->roster.members[i].present
				? (struct answer){ .state = GPU_IS_LOST }
			: ask ? collector_answer(sampler->collector, i)
			      : (struct answer){ .state = GPU_IS_ACTIVE };
}

static void make_rows(struct sampler *sampler, const struct field_set *fields,
		      const struct stamp *stamp)
{
	sample_reset(&sampler->sample, stamp);
	FOREACH_SELECTED(i, sampler)
		dossier_add_rows(&sampler->records[i].dossier, &sampler->roster.members[i], fields,
				 &sampler->sample.gpus);
}

static void pause_for_window(const struct sampler *sampler)
{
	const int64_t end = clock_monotonic() + sampler->request.window;

	while (!signals_stopping() && signals_poll(NULL, 0, end - clock_monotonic()) < 0)
		;
}

/* For --let-sleep: marks the GPUs that this sample leaves alone. */
static void choose_resting(struct sampler *sampler, bool may_pause)
{
	struct member *members = sampler->roster.members;
	const int64_t now = clock_monotonic();
	bool any = false, unknown = false;

	ask_gpus(sampler, JOB_PROBE, &(struct field_set){ 0 }, 0, true);
	FOREACH_SELECTED(i, sampler) {
		const struct record *record = &sampler->records[i];

		members[i].state = record->dossier.answer.state;
		members[i].resting =
			record->dossier.answer.could_suspend && rest_is_due(&record->rest, now);
		any |= members[i].resting;
	}
	if (!any)
		return;

	clients_judge_activity(sampler->clients, &sampler->roster, false);
	FOREACH_SELECTED(i, sampler)
		unknown |= members[i].resting && members[i].activity == ACTIVITY_UNKNOWN;
	if (unknown && may_pause) {
		pause_for_window(sampler);
		clients_judge_activity(sampler->clients, &sampler->roster, true);
	}
	FOREACH_SELECTED(i, sampler)
		members[i].resting &= members[i].activity != ACTIVITY_BUSY;
}

static bool needs_a_reading(const struct field_set *fields)
{
	FIELD_SET_FOREACH(field, fields)
		if (field >= SAMPLE_FIELD_COUNT && !dossier_knows_unasked(field))
			return true;
	return false;
}

static void apply_filter(struct sampler *sampler)
{
	struct field_set fields = { 0 };

	device_filter_needs(sampler->filter, &fields);

	const bool ask = needs_a_reading(&fields);
	if (ask && sampler->request.let_sleep)
		choose_resting(sampler, true);
	ask_gpus(sampler, JOB_READ, &fields, field_set_has(&fields, GPU_UUID) ? WANT_PARTITIONS : 0,
		 ask);
	make_rows(sampler, &fields, &(struct stamp){ 0 });
	FOREACH_SELECTED(i, sampler) {
		struct member *member = &sampler->roster.members[i];
		const struct table *gpus = &sampler->sample.gpus;
		const struct value *row = table_row(gpus, member->row);
		/* One that does not tell its type may have the asked one. */
		const bool whole = device_filter_matches(sampler->filter, row) ||
				   row[GPU_TYPE].state == VALUE_TIMEOUT ||
				   row[GPU_TYPE].state == VALUE_LOST;
		bool part = false;

		for (size_t n = 1; n <= member->n_partition_rows; n++)
			part |= device_filter_matches(sampler->filter,
						      table_row(gpus, member->row + n));
		member->selected = whole || part;
		if (part && !whole) {
			sampler->chose_partitions = true;
			sampler->extras |= WANT_PARTITIONS;
			field_set_merge(&sampler->fields, &fields);
		}
	}
}

/* Decides on the GPUs that are not selected yet. One that is, stays so. */
static void select_gpus(struct sampler *sampler)
{
	struct roster *roster = &sampler->roster;
	AUTO(freep) bool *before = xcalloc(roster->n_members, sizeof(*before));

	make_room(sampler);
	for (size_t i = 0; i < roster->n_members; i++) {
		struct member *member = &roster->members[i];

		before[i] = member->selected;
		member->selected = !member->selected && member->present &&
				   (!member->gpu.display_only || sampler->request.display_adapters);
	}
	if (sampler->filter)
		apply_filter(sampler);
	for (size_t i = 0; i < roster->n_members; i++)
		roster->members[i].selected |= before[i];
}

/* A census touches every NVIDIA GPU, so none may be asleep, resting or stuck. */
static bool may_take_census(struct sampler *sampler)
{
	const struct roster *roster = &sampler->roster;

	for (size_t i = 0; i < roster->n_members; i++) {
		const struct member *member = &roster->members[i];

		if (!driver_for(&member->gpu)->isolated)
			continue;
		collector_ask(sampler->collector, i,
			      &(struct job){ .kind = JOB_PROBE,
					     .generation = member->generation,
					     .wake = sampler->request.wake,
					     .gpu = member->gpu });
		collector_wait(sampler->collector);

		const struct answer answer = collector_answer(sampler->collector, i);
		if (answer.state == GPU_IS_ASLEEP || answer.state == GPU_IS_TIMEOUT ||
		    (answer.could_suspend && sampler->request.let_sleep))
			return false;
	}
	return true;
}

/* Adds the GPUs that only NVML shows, and chooses among all anew. */
static void take_census(struct sampler *sampler)
{
	sampler->took_census = true;
	if (may_take_census(sampler) && !collector_census(sampler->collector, &sampler->roster))
		sampler->status = STATUS_UNANSWERED;
	for (size_t i = 0; i < sampler->roster.n_members; i++)
		sampler->roster.members[i].selected = false;
	select_gpus(sampler);
}

/* Whether NVML, having been started for a reading, has turned out to know more than sysfs. */
static bool sysfs_lacks_gpus(const struct sampler *sampler)
{
	return !sampler->took_census &&
	       collector_nvidia_gpus(sampler->collector) > roster_count_nvidia(&sampler->roster) &&
	       nvml_may_know_more();
}

/* Whether -d may mean a GPU that only NVML shows. */
static bool filter_needs_census(const struct sampler *sampler)
{
	if (!sampler->filter || sampler->took_census)
		return false;
	if (collector_nvidia_gpus(sampler->collector))
		return sysfs_lacks_gpus(sampler);
	FOREACH_SELECTED(i, sampler)
		return false;
	return nvml_may_know_more();
}

static void require_gpus(const struct sampler *sampler)
{
	const char *root = sysroot_name();
	size_t n_eligible = 0;

	for (size_t i = 0; i < sampler->roster.n_members; i++)
		n_eligible += !sampler->roster.members[i].gpu.display_only ||
			      sampler->request.display_adapters;
	if (!n_eligible && (!sampler->request.may_be_empty || sampler->filter))
		die(STATUS_NO_GPU,
		    "no GPU found in %s/sys/class/drm, %s/sys/class/accel or %s/sys/bus/pci/devices%s",
		    root, root, root,
		    sampler->roster.n_members ? "; -a shows the display-only adapters there" : "");
	if (sampler->filter && !device_filter_verify(sampler->filter, &sampler->sample.gpus))
		die_quietly(STATUS_NO_GPU);
}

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
	roster_discover(&sampler->roster);

	sampler->collector = collector_open(&(struct collector_config){
		.deadline = request->deadline,
		.second_chance = MIN(request->deadline, (request->interval ?: request->window) / 2),
		.concurrent = request->interval || sampler->roster.n_members > 1,
	});
	if (!roster_count_nvidia(&sampler->roster) && nvml_may_know_more())
		take_census(sampler);
	else
		select_gpus(sampler);
	if (filter_needs_census(sampler))
		take_census(sampler);
	if (!signals_stopping())
		require_gpus(sampler);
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
	*began = clock_boot();

	const struct stamp stamp = {
		.time = clock_wall(),
		.elapsed = ticker->taken ? *began - ticker->start : 0,
		.missed = ticker->missed,
		.host = sysroot_hostname(),
	};

	for (size_t i = 0; i < sampler->roster.n_members && sampler->request.sources; i++)
		dossier_forget(&sampler->records[i].dossier);

	ask_gpus(sampler, JOB_READ, &sampler->fields, sampler->extras, true);
	make_rows(sampler, &sampler->fields, &stamp);
	return clients_collect(sampler->clients, &sampler->roster, &sampler->sample, again);
}

static void take_note(struct sampler *sampler, bool scan_answered)
{
	bool answered = scan_answered && !sample_has_reason(sampler, VALUE_TIMEOUT) &&
			!sample_has_reason(sampler, VALUE_LOST);

	FOREACH_SELECTED(i, sampler) {
		const struct member *member = &sampler->roster.members[i];

		answered &= member->state != GPU_IS_LOST && member->state != GPU_IS_TIMEOUT;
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
		select_gpus(sampler);
	if (sampler->request.let_sleep)
		choose_resting(sampler, first);

	const int64_t start = clock_monotonic();
	bool scan_answered = read_all(sampler, ticker, &began, false);
	if (first && sysfs_lacks_gpus(sampler)) {
		take_census(sampler);
		scan_answered = read_all(sampler, ticker, &began, false);
	}
	if (first && sample_has_reason(sampler, VALUE_PENDING)) {
		pause_for_window(sampler);
		scan_answered = read_all(sampler, ticker, &began, true);
	} else if (first && collector_loaded_at(sampler->collector) - start > SLOW_LOAD) {
		scan_answered = read_all(sampler, ticker, &began, true);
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
