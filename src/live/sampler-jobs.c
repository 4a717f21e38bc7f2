/* SPDX-License-Identifier: MIT */
#include "live/sampler-jobs.h"

#include <string.h>

#include "live/clients/clients.h"
#include "util/alloc.h"
#include "util/clock.h"
#include "util/signals.h"

/* Room for GPUs that are plugged in during a stream, without disturbing the others' rates. */
#define SPARE_PLACES 8

void round_make_room(struct sampler *sampler)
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

void round_ask(struct sampler *sampler, enum job_kind kind, const struct field_set *fields,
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
		if (ask && !sampler->records[i].is_current &&
		    (member->present || sampler->records[i].held)) {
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

void round_make_rows(struct sampler *sampler, const struct field_set *fields,
		     const struct stamp *stamp)
{
	sample_reset(&sampler->sample, stamp);
	FOREACH_SELECTED(i, sampler)
		dossier_add_rows(&sampler->records[i].dossier, &sampler->roster.members[i], fields,
				 &sampler->sample.gpus);
}

void round_pause(const struct sampler *sampler)
{
	const int64_t end = clock_monotonic() + sampler->request.window;

	while (!signals_stopping() && signals_poll(NULL, 0, end - clock_monotonic()) < 0)
		;
}

void round_choose_resting(struct sampler *sampler, bool may_pause)
{
	struct member *members = sampler->roster.members;
	const int64_t now = clock_monotonic();
	bool any = false, unknown = false;

	round_ask(sampler, JOB_PROBE, &(struct field_set){ 0 }, 0, true);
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
		round_pause(sampler);
		clients_judge_activity(sampler->clients, &sampler->roster, true);
	}
	FOREACH_SELECTED(i, sampler)
		members[i].resting &= members[i].activity != ACTIVITY_BUSY;
}
