/* SPDX-License-Identifier: MIT */
#include "live/sampler-jobs.h"

#include "live/clients/clients.h"
#include "util/clock.h"
#include "util/signals.h"

void sampler_run_jobs(struct sampler *sampler, enum job_kind kind, const struct field_set *fields,
		      unsigned int extras, bool ask)
{
	FOREACH_SELECTED(i, sampler) {
		struct gpu_entry *entry = &sampler->gpu_list.entries[i];
		struct job job = gpu_rows_job(entry, i, fields);

		job.kind = kind == JOB_READ && entry->left_alone ? JOB_LEAVE_ALONE : kind;
		job.extras = extras;
		job.wake = sampler->request.wake;
		if (!entry->present)
			job.kind = JOB_RELEASE;
		if (ask && !entry->is_current && (entry->present || entry->held)) {
			dispatcher_ask(sampler->dispatcher, i, &job);
			entry->held = entry->present;
		}
	}
	if (ask)
		dispatcher_wait(sampler->dispatcher);
	FOREACH_SELECTED(i, sampler) {
		struct gpu_entry *entry = &sampler->gpu_list.entries[i];

		if (ask && entry->present)
			entry->result = dispatcher_result(sampler->dispatcher, i);
		else
			entry->result =
				(struct job_result){ .state = entry->present ? GPU_IS_ACTIVE
									     : GPU_IS_LOST };
	}
}

void sampler_make_rows(struct sampler *sampler, const struct field_set *fields,
		       const struct stamp *stamp)
{
	sample_reset(&sampler->sample, stamp);
	FOREACH_SELECTED(i, sampler)
		gpu_rows_add(&sampler->gpu_list.entries[i], fields, &sampler->sample.gpus);
}

void sampler_pause(const struct sampler *sampler)
{
	const int64_t end = clock_monotonic() + sampler->request.window;

	while (!signals_stopping() && signals_poll(NULL, 0, end - clock_monotonic()) < 0)
		;
}

void sampler_choose_left_alone(struct sampler *sampler, bool may_pause)
{
	struct gpu_entry *entries = sampler->gpu_list.entries;
	const int64_t now = clock_monotonic();
	bool any = false, unknown = false;

	sampler_run_jobs(sampler, JOB_PROBE, &(struct field_set){ 0 }, 0, true);
	FOREACH_SELECTED(i, sampler) {
		entries[i].state = entries[i].result.state;
		entries[i].left_alone = entries[i].result.could_suspend &&
					idle_guess_is_due(&entries[i].idle_guess, now);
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
