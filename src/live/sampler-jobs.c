/* SPDX-License-Identifier: MIT */
#include "live/sampler-jobs.h"

#include <string.h>

#include "live/clients/clients.h"
#include "util/alloc.h"
#include "util/clock.h"
#include "util/signals.h"

/* Room for GPUs that are plugged in during a stream, without disturbing the others' rates. */
#define SPARE_PLACES 8

void sampler_make_room(struct sampler *sampler)
{
	const size_t n_entries = sampler->gpu_list.n_entries;

	if (n_entries <= sampler->n_records)
		return;

	const size_t n_records = n_entries + (sampler->hotplug ? SPARE_PLACES : 0);
	sampler->records = xreallocarray(sampler->records, n_records, sizeof(struct record));
	memset(sampler->records + sampler->n_records, 0,
	       (n_records - sampler->n_records) * sizeof(struct record));
	sampler->n_records = n_records;
	dispatcher_reserve(sampler->dispatcher, n_records);
}

void sampler_run_jobs(struct sampler *sampler, enum job_kind kind, const struct field_set *fields,
		      unsigned int extras, bool ask)
{
	FOREACH_SELECTED(i, sampler) {
		const struct entry *entry = &sampler->gpu_list.entries[i];
		struct job job = gpu_cache_job(&sampler->records[i].gpu_cache, entry, i, fields);

		job.kind = kind == JOB_READ && entry->left_alone ? JOB_LEAVE_ALONE : kind;
		job.extras = extras;
		job.wake = sampler->request.wake;
		if (!entry->present)
			job.kind = JOB_RELEASE;
		if (ask && !sampler->records[i].is_current &&
		    (entry->present || sampler->records[i].held)) {
			dispatcher_ask(sampler->dispatcher, i, &job);
			sampler->records[i].held = entry->present;
		}
	}
	if (ask)
		dispatcher_wait(sampler->dispatcher);
	FOREACH_SELECTED(i, sampler)
		sampler->records[i].gpu_cache.result =
			!sampler->gpu_list.entries[i].present
				? (struct job_result){ .state = GPU_IS_LOST }
			: ask ? dispatcher_result(sampler->dispatcher, i)
			      : (struct job_result){ .state = GPU_IS_ACTIVE };
}

void sampler_make_rows(struct sampler *sampler, const struct field_set *fields,
		       const struct stamp *stamp)
{
	sample_reset(&sampler->sample, stamp);
	FOREACH_SELECTED(i, sampler)
		gpu_cache_add_rows(&sampler->records[i].gpu_cache, &sampler->gpu_list.entries[i],
				   fields, &sampler->sample.gpus);
}

void sampler_pause(const struct sampler *sampler)
{
	const int64_t end = clock_monotonic() + sampler->request.window;

	while (!signals_stopping() && signals_poll(NULL, 0, end - clock_monotonic()) < 0)
		;
}

void sampler_choose_left_alone(struct sampler *sampler, bool may_pause)
{
	struct entry *entries = sampler->gpu_list.entries;
	const int64_t now = clock_monotonic();
	bool any = false, unknown = false;

	sampler_run_jobs(sampler, JOB_PROBE, &(struct field_set){ 0 }, 0, true);
	FOREACH_SELECTED(i, sampler) {
		const struct record *record = &sampler->records[i];

		entries[i].state = record->gpu_cache.result.state;
		entries[i].left_alone = record->gpu_cache.result.could_suspend &&
					idle_guess_is_due(&record->idle_guess, now);
		any |= entries[i].left_alone;
	}
	if (!any)
		return;

	clients_judge_activity(sampler->clients, &sampler->gpu_list, false);
	FOREACH_SELECTED(i, sampler)
		unknown |= entries[i].left_alone && entries[i].activity == ACTIVITY_UNKNOWN;
	if (unknown && may_pause) {
		sampler_pause(sampler);
		clients_judge_activity(sampler->clients, &sampler->gpu_list, true);
	}
	FOREACH_SELECTED(i, sampler)
		entries[i].left_alone &= entries[i].activity != ACTIVITY_BUSY;
}
