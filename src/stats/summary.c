/* SPDX-License-Identifier: MIT */
#include "stats/summary.h"

#include <string.h>

#include "select/selection.h"
#include "stats/summary-row.h"
#include "stats/summary-schema.h"
#include "util/alloc.h"
#include "util/message.h"

struct summary {
	struct summary_plan plan;
	struct field_set keys; /* of the client schema */
	bool with_command_usage;
	bool with_cpu;
	struct tracked_gpus gpus;
	struct map groups;
	struct table rows;

	/* For each row of the sample at hand; NULL if the row is left out. */
	struct summary_row **group_of_row;
	size_t capacity;
};

static void add_key(struct summary *summary, size_t id)
{
	const struct summary_column *column = summary_column(id);

	if (column->kind == SUMMARY_SEGMENT) {
		summary->gpus.ids.by_segment = true;
		return;
	}
	if (column->kind != SUMMARY_LABEL || column->gpu_id == GPU_STATE ||
	    column->gpu_id == GPU_PSTATE)
		die(STATUS_USAGE,
		    "a summary cannot be grouped by '%s'; try segment, host, index, name, user, job or container",
		    summary_schema()->fields[id].name);
	field_set_add(&summary->keys, (size_t)column->client_id);
	summary->plan.of_clients |= column->gpu_id < 0;
}

struct summary *summary_new(const char *group_by, bool of_clients)
{
	const struct selection_spec spec = { .group_by = group_by, .limit = -1 };
	struct selection *parsed = selection_new(summary_schema(), &spec);
	struct summary *summary = xcalloc(1, sizeof(*summary));
	const size_t *ids;
	const size_t n_ids = selection_groups(parsed, &ids);

	summary->rows.schema = summary_schema();
	summary->plan.of_clients = of_clients;
	for (size_t i = 0; i < n_ids; i++)
		add_key(summary, ids[i]);
	selection_free(parsed);

	summary->plan.itemized = field_set_is_empty(&summary->keys);
	if (summary->plan.itemized && summary->plan.of_clients) {
		/* A pid is used again, but seldom by the same user for the same program. */
		field_set_add(&summary->keys, CLIENT_PID);
		field_set_add(&summary->keys, CLIENT_UID);
		field_set_add(&summary->keys, CLIENT_COMM);
	}
	return summary;
}

void summary_free(struct summary *summary)
{
	for (size_t i = 0; i < summary->groups.n_items; i++)
		summary_row_free(summary->groups.items[i], &summary->plan);
	map_free(&summary->groups);
	tracked_gpus_free(&summary->gpus);
	table_free(&summary->rows);
	free(summary->group_of_row);
	free(summary);
}

bool summary_is_of_clients(const struct summary *summary)
{
	return summary->plan.of_clients;
}

bool summary_is_itemized(const struct summary *summary)
{
	return summary->plan.itemized;
}

static bool wants_any(const struct summary *summary, enum summary_kind first,
		      enum summary_kind last)
{
	FIELD_SET_FOREACH(id, &summary->plan.outputs) {
		if (summary_column(id)->kind >= first && summary_column(id)->kind <= last)
			return true;
	}
	return false;
}

void summary_want(struct summary *summary, const struct field_set *fields, bool live)
{
	struct field_set outputs = *fields;

	for (size_t id = 0; id < SAMPLE_FIELD_COUNT; id++)
		field_set_add(&outputs, id);
	summary_plan_outputs(&summary->plan, &outputs);
	for (size_t i = 0; i < summary->plan.n_gauges; i++)
		summary->with_cpu |= summary->plan.gauges[i].id == CLIENT_CPU;
	summary->with_command_usage = live && wants_any(summary, SUMMARY_CMD_MEM, SUMMARY_OTHERS);
}

bool summary_needs(const struct summary *summary, struct field_set *fields)
{
	const struct summary_plan *plan = &summary->plan;

	tracked_gpus_needs(fields);
	field_set_merge(fields, &summary->keys);
	for (size_t i = 0; i < plan->n_labels; i++)
		field_set_add(fields, plan->labels[i].id);
	for (size_t i = 0; i < plan->n_gauges; i++)
		field_set_add(fields, plan->gauges[i].id);
	if (wants_any(summary, SUMMARY_ENERGY, SUMMARY_ENERGY_SOURCE)) {
		field_set_add(fields, GPU_ENERGY);
		field_set_add(fields, GPU_POWER);
	}
	if (wants_any(summary, SUMMARY_THROTTLED, SUMMARY_THROTTLED))
		for (size_t id = GPU_THROTTLE; id <= GPU_THROTTLE_THERMAL; id++)
			field_set_add(fields, id);
	if (plan->of_clients) {
		field_set_add(fields, CLIENT_PID);
		field_set_add(fields, CLIENT_UTIL);
	}
	if (summary->with_command_usage)
		command_usage_needs(fields);
	return plan->of_clients || summary->with_command_usage;
}

static struct summary_row *find_group(struct summary *summary, const struct value *row,
				      struct tracked_gpu *tracked, const struct segment *segment)
{
	struct map *groups = &summary->groups;

	if (tracked->group)
		return tracked->group;
	if (summary->plan.itemized)
		map_key_number(groups, (int64_t)(intptr_t)tracked);
	if (summary->gpus.ids.by_segment)
		map_key_number(groups, segment->number);
	FIELD_SET_FOREACH(id, &summary->keys)
		map_key_value(groups, &client_schema()->fields[id], &row[id]);

	struct summary_row *group = map_get(groups, sizeof(*group));
	if (!summary->plan.of_clients)
		tracked->group = group;
	return group;
}

/* A whole GPU's figures include those of its partitions. */
static bool is_counted_twice(const struct summary *summary, const struct tracked_gpu *tracked)
{
	return tracked->partition >= 0 && !summary->plan.itemized && !summary->plan.of_clients &&
	       !field_set_has(&summary->keys, GPU_PARTITION) &&
	       !field_set_has(&summary->keys, GPU_UUID);
}

/* A process has a row for each of its GPUs, and each repeats its use of the CPUs. */
static bool repeats_process(const struct summary *summary, const struct table *clients,
			    size_t place)
{
	const int64_t pid = table_row(clients, place)[CLIENT_PID].number;

	for (size_t earlier = 0; earlier < place; earlier++)
		if (summary->group_of_row[earlier] == summary->group_of_row[place] &&
		    table_row(clients, earlier)[CLIENT_PID].number == pid)
			return true;
	return false;
}

static void add_client(struct summary *summary, const struct table *clients, size_t place,
		       struct tracked_gpu *tracked)
{
	const struct value *row = table_row(clients, place);
	struct value copy[CLIENT_FIELD_COUNT];

	if (summary->with_cpu && repeats_process(summary, clients, place)) {
		row = memcpy(copy, row, sizeof(copy));
		copy[CLIENT_CPU].number = 0;
	}
	summary_row_add_row(summary->group_of_row[place], &summary->plan, row, tracked);
}

static void add_row(struct summary *summary, const struct sample *sample, size_t place,
		    const struct segment *segment)
{
	const bool of_clients = summary->plan.of_clients;
	const struct value *row = table_row(of_clients ? &sample->clients : &sample->gpus, place);
	const int gpu = of_clients ? gpu_row_of_client(&sample->gpus, row) : (int)place;
	struct tracked_gpu *tracked = gpu < 0 ? NULL : tracked_gpu_at(&summary->gpus, (size_t)gpu);

	summary->group_of_row[place] = NULL;
	if (!tracked || !tracked->counts || is_counted_twice(summary, tracked))
		return;
	summary->group_of_row[place] = find_group(summary, row, tracked, segment);
	if (of_clients)
		add_client(summary, &sample->clients, place, tracked);
	else
		summary_row_add_row(summary->group_of_row[place], &summary->plan, row, tracked);
}

void summary_add(struct summary *summary, const struct sample *sample,
		 const struct segment *segment)
{
	const struct stamp *stamp = &sample->gpus.stamp;
	const size_t n_rows = (summary->plan.of_clients ? &sample->clients : &sample->gpus)->n_rows;

	/* A segment without clients says nothing of who used the GPUs in its time. */
	if (summary->plan.of_clients && !segment->has_clients)
		return;
	tracked_gpus_add(&summary->gpus, sample, segment);
	summary->rows.stamp.time = MAX(summary->rows.stamp.time, stamp->time);
	summary->group_of_row = xreserve(summary->group_of_row, &summary->capacity, n_rows + 1,
					 sizeof(struct summary_row *));
	for (size_t place = 0; place < n_rows; place++)
		add_row(summary, sample, place, segment);
	for (size_t place = 0; place < n_rows; place++) {
		struct summary_row *group = summary->group_of_row[place];

		if (group && group->n_rows > 0)
			summary_row_end_sample(group, &summary->plan, stamp, segment);
	}
	for (size_t place = 0; summary->with_command_usage && place < sample->gpus.n_rows; place++)
		command_usage_add(&tracked_gpu_at(&summary->gpus, place)->usage, sample, place);
}

struct table *summary_finish(struct summary *summary)
{
	tracked_gpus_finish(&summary->gpus,
			    !summary->plan.of_clients &&
				    wants_any(summary, SUMMARY_ENERGY, SUMMARY_ENERGY));
	for (size_t i = 0; i < summary->groups.n_items; i++)
		summary_row_fill(summary->groups.items[i], &summary->plan,
				 table_add_row(&summary->rows));
	return &summary->rows;
}
