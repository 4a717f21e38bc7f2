/* SPDX-License-Identifier: MIT */
#include "live/gpu-choice.h"

#include "drivers/driver.h"
#include "drivers/nvml/nvml-census.h"
#include "select/device-filter.h"
#include "util/alloc.h"
#include "util/message.h"
#include "util/signals.h"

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
		round_choose_resting(sampler, true);
	round_ask(sampler, JOB_READ, &fields,
		  field_set_has(&fields, GPU_UUID) ? WANT_PARTITIONS : 0, ask);
	round_make_rows(sampler, &fields, &(struct stamp){ 0 });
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

void choice_update(struct sampler *sampler)
{
	struct roster *roster = &sampler->roster;
	AUTO(freep) bool *before = xcalloc(roster->n_members, sizeof(*before));

	round_make_room(sampler);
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
	choice_update(sampler);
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
	return !device_filter_is_satisfied(sampler->filter) && nvml_may_know_more();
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

void choice_make(struct sampler *sampler)
{
	if (!roster_count_nvidia(&sampler->roster) && nvml_may_know_more())
		take_census(sampler);
	else
		choice_update(sampler);
	if (filter_needs_census(sampler))
		take_census(sampler);
	if (!signals_stopping())
		require_gpus(sampler);
}

bool choice_complete(struct sampler *sampler)
{
	if (!sysfs_lacks_gpus(sampler))
		return false;
	take_census(sampler);
	return true;
}
