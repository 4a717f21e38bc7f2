/* SPDX-License-Identifier: MIT */
#include "live/clients/gpu-totals.h"

#include <errno.h>

#define LOAD_SOURCE "/proc/PID/fdinfo, summed over clients"
#define COUNT_SOURCE "/proc/PID/fd"
#define LIST_SOURCE "NVML's process lists"

/* One GPU and its part of the tally. */
struct total {
	const struct tally *tally;
	struct site *site;
	const struct usage *usages;
	size_t n_usages;
	const struct field_set *wanted;
	enum value_state state; /* VALUE_OK, or why a sum over these would be too small */
};

static bool wants_counts(const struct field_set *wanted)
{
	return field_set_has(wanted, GPU_CLIENTS) || field_set_has(wanted, GPU_CLIENTS_COMPUTE);
}

/* The classes to sum for FIELD; none if the driver has given it, or fdinfo could not. */
static unsigned int classes_needed(struct site *site, const struct field_set *wanted,
				   const struct value *row, enum gpu_field field)
{
	if (!field_set_has(wanted, field) || !site->engines ||
	    (site->member->state != GPU_IS_ACTIVE && site->member->state != GPU_IS_ERROR) ||
	    site->member->resting ||
	    (row[field].state != VALUE_UNSUPPORTED && row[field].state != VALUE_DENIED))
		return 0;

	const unsigned int classes = site_load_classes(site, field);
	return classes & site->engines ? classes : 0;
}

bool totals_need_survey(struct site *site, const struct field_set *wanted, const struct table *gpus)
{
	if (site->readable != VALUE_OK)
		return false;
	for (enum gpu_field field = GPU_UTIL; field <= GPU_UTIL_ENHANCE; field++)
		if (classes_needed(site, wanted, table_row(gpus, site->member->row), field))
			return true;
	return wants_counts(wanted);
}

/* Recent drivers leave out the processes of other namespaces. Older ones show the host's pids. */
static enum value_state list_state(const struct total *total)
{
	if (total->tally->state != VALUE_OK)
		return total->tally->state;
	for (size_t i = 0; i < total->n_usages; i++)
		if (!total->usages[i].holder &&
		    !survey_find(&total->tally->survey, total->usages[i].pid))
			return VALUE_OK;
	return total->tally->survey.view.namespaced ? VALUE_DENIED : VALUE_OK;
}

static enum value_state total_state(const struct total *total)
{
	const struct survey *survey = &total->tally->survey;
	enum value_state state = VALUE_OK;

	if (total->site->readable != VALUE_OK)
		return total->site->readable;
	if (total->site->nvidia)
		return list_state(total);
	if (total->tally->state != VALUE_OK)
		return total->tally->state;
	if (survey->n_stuck)
		return VALUE_TIMEOUT;
	for (size_t i = 0; i < total->n_usages && state != VALUE_TIMEOUT; i++)
		if (total->usages[i].state != VALUE_OK)
			state = total->usages[i].state;
	if (state != VALUE_OK)
		return state;
	if (survey->error == -ENOENT)
		return VALUE_UNSUPPORTED;
	return survey_is_partial(survey) ? VALUE_DENIED : VALUE_OK;
}

static void put(const struct total *total, struct value *row, enum gpu_field field,
		struct value value, const char *source)
{
	if (!field_set_has(total->wanted, field))
		return;
	row[field] = value;
	total->site->sources[field] = source;
}

/* PARTITIONS are those to count on; 0 stands for the whole GPU. */
static void fill_counts(const struct total *total, struct value *row, uint64_t partitions)
{
	const struct site *site = total->site;
	struct value all = value_number(0), computing = value_number(0);

	for (size_t i = 0; i < total->n_usages; i++) {
		const struct usage *usage = &total->usages[i];

		if (usage_is_idle(usage) || (partitions && !(usage->partitions & partitions)))
			continue;
		all.number++;
		if (usage->kinds & (KIND_COMPUTE | KIND_MPS))
			computing.number++;
		else if (!usage->listed && !usage->load.n_engines)
			computing.state = VALUE_UNSUPPORTED;
	}
	if (total->state != VALUE_OK)
		all = computing = value_missing(total->state);
	put(total, row, GPU_CLIENTS, all, site->nvidia ? LIST_SOURCE : COUNT_SOURCE);
	put(total, row, GPU_CLIENTS_COMPUTE, computing, site->nvidia ? LIST_SOURCE : COUNT_SOURCE);
}

/* With no client the load is 0, wherever a client's work would have shown. */
static struct value load_of_none(const struct total *total, unsigned int classes)
{
	const struct site *site = total->site;
	/* Not on amdgpu, whose ROCm work would not; and an empty proc is a copy that lacks them. */
	const bool counts_all =
		site->engines_certain && !site->amdgpu && total->tally->survey.n_processes;

	if (classes & site->engines_seen || (classes == ENGINES_ALL && counts_all))
		return value_number(0);
	return value_missing(VALUE_UNSUPPORTED);
}

/* Returns whether it found any load to fill. */
static bool fill_loads(const struct total *total, struct value *row)
{
	bool shows_engines = false, has_queues = false, filled = false;
	struct load load = { 0 };

	for (size_t i = 0; i < total->n_usages; i++) {
		load_merge(&load, &total->usages[i].load);
		shows_engines |= total->usages[i].shows_engines;
		has_queues |= total->usages[i].has_queues;
	}
	for (size_t i = 0; shows_engines && i < load.n_engines; i++)
		total->site->engines_seen |= load.engines[i].class;
	/* With no counter in sight yet, the driver may have none or have them switched off. */
	if (!total->site->engines_seen &&
	    (total->state == VALUE_OK ? total->n_usages : !total->site->engines_certain))
		return false;

	for (enum gpu_field field = GPU_UTIL; field <= GPU_UTIL_ENHANCE; field++) {
		const unsigned int classes = classes_needed(total->site, total->wanted, row, field);
		struct value sum = value_missing(total->state);

		if (total->state == VALUE_OK)
			sum = total->n_usages ? load_busiest(&load, classes)
					      : load_of_none(total, classes);
		if (!classes || sum.state == VALUE_UNSUPPORTED ||
		    (has_queues && classes & ENGINES_OF_KFD))
			continue;
		put(total, row, field, sum, LOAD_SOURCE);
		filled = true;
	}
	return filled;
}

/* Returns whether it filled anything. */
static bool fill(const struct total *total, struct table *gpus)
{
	const struct member *member = total->site->member;

	fill_counts(total, table_row(gpus, member->row), 0);
	for (size_t i = 1; i <= member->n_partition_rows; i++) {
		struct value *row = table_row(gpus, member->row + i);

		if (value_ok(&row[GPU_PARTITION]))
			fill_counts(total, row, partition_bit(row[GPU_PARTITION].number));
	}
	return (total->site->surveyed && fill_loads(total, table_row(gpus, member->row))) ||
	       wants_counts(total->wanted);
}

bool totals_fill(const struct tally *tally, struct sites *sites, const struct field_set *wanted,
		 bool lists_clients, struct table *gpus)
{
	bool partial = false;

	for (size_t gpu = 0, next = 0; gpu < sites->count; gpu++) {
		struct total total = { .tally = tally,
				       .site = &sites->list[gpu],
				       .wanted = wanted };

		for (; next < tally->n_usages && tally->usages[next].gpu == gpu; next++)
			if (!total.n_usages++)
				total.usages = &tally->usages[next];
		if (!total.site->member->selected)
			continue;
		total.state = total_state(&total);
		if (fill(&total, gpus) || lists_clients)
			partial |= total.state == VALUE_DENIED && total.site->surveyed;
	}
	return partial;
}
