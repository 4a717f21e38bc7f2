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
	bool by_segment;
	bool with_command_usage;
	bool with_cpu;
	bool with_load;
	size_t first_file;
	bool has_several_files;

	struct tracked_gpus gpus;
	struct runs runs;
	struct map groups;
	struct map tallies;
	struct table rows;
	size_t n_given; /* groups that have been made into rows */

	/* Of the sample at hand. */
	const struct sample *sample;
	const struct segment *segment;
	const struct run *run; /* NULL unless the plan is with_runs */
	struct parts parts;
	struct placed_row {
		struct tracked_gpu *tracked; /* NULL if the row is left out */
		struct summary_row *group; /* a client's, at the sample's own time */
	} * placed;
	size_t placed_capacity;
	struct summary_row **touched;
	size_t n_touched;
	size_t touched_capacity;
};

static void add_key(struct summary *summary, size_t id)
{
	const struct summary_column *column = summary_column(id);

	if (!summary_can_group_by(id))
		die(STATUS_USAGE,
		    "a summary cannot be grouped by '%s'; try segment, label, phase, host, index, name, user, job or container",
		    summary_schema()->fields[id].name);
	if (column->kind == SUMMARY_SEGMENT) {
		summary->by_segment = summary->gpus.ids.by_segment = true;
		return;
	}
	if (column->kind >= SUMMARY_RUN_LABEL && column->kind <= SUMMARY_CMD_STATUS) {
		const char *name = summary_schema()->fields[id].name;

		field_set_add(&summary->keys, schema_require(replay_schema(), name));
		summary->plan.by_run = summary->gpus.ids.by_segment = true;
		return;
	}
	field_set_add(&summary->keys, (size_t)column->client_id);
	summary->plan.of_clients |= column->gpu_id < 0;
}

struct summary *summary_new(const char *group_by, bool of_clients, int64_t every)
{
	const struct selection_spec spec = { .group_by = group_by, .limit = -1 };
	struct selection *parsed = selection_new(summary_schema(), &spec);
	struct summary *summary = xcalloc(1, sizeof(*summary));
	const size_t *ids;
	const size_t n_ids = selection_groups(parsed, &ids);

	summary->rows.schema = summary_schema();
	summary->plan.of_clients = of_clients;
	summary->plan.every = summary->parts.every = every;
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
	map_free(&summary->tallies);
	runs_free(&summary->runs);
	free(summary->parts.items);
	free(summary->placed);
	free(summary->touched);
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

bool summary_is_by_run(const struct summary *summary)
{
	return summary->plan.by_run;
}

bool summary_is_by_segment(const struct summary *summary)
{
	return summary->by_segment;
}

bool summary_is_by_status(const struct summary *summary)
{
	return field_set_has(&summary->keys, SAMPLE_CMD_STATUS);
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

static bool wants_energy(const struct summary *summary)
{
	return wants_any(summary, SUMMARY_ENERGY, SUMMARY_ENERGY_SOURCE) ||
	       wants_any(summary, SUMMARY_ENERGY_MEAN, SUMMARY_ENERGY_STDDEV);
}

void summary_want(struct summary *summary, const struct field_set *fields, bool live)
{
	struct field_set outputs = *fields;

	for (size_t id = 0; id < SAMPLE_FIELD_COUNT; id++)
		field_set_add(&outputs, id);
	summary_plan_outputs(&summary->plan, &outputs);
	summary->with_load = wants_any(summary, SUMMARY_BUSY_SECONDS, SUMMARY_BUSY_SECONDS);
	for (size_t i = 0; i < summary->plan.n_gauges; i++) {
		summary->with_cpu |= summary->plan.gauges[i].id == CLIENT_CPU;
		summary->with_load |= summary->plan.gauges[i].id == CLIENT_UTIL;
	}
	summary->plan.with_runs = summary->plan.by_run ||
				  wants_any(summary, SUMMARY_RUN_LABEL, SUMMARY_CMD_STATUS) ||
				  wants_any(summary, SUMMARY_RUNS, SUMMARY_DURATION_MEAN) ||
				  wants_any(summary, SUMMARY_CMD_MEM, SUMMARY_OTHERS);
	summary->parts.by_phase = field_set_has(&summary->keys, SAMPLE_PHASE) ||
				  wants_any(summary, SUMMARY_PHASE, SUMMARY_PHASE);
	summary->runs.by_file = summary->by_segment || field_set_has(&summary->keys, SAMPLE_FILE);
	/* The one live run has one status, which comes only at its end. */
	if (live)
		field_set_remove(&summary->keys, SAMPLE_CMD_STATUS);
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
	if (wants_energy(summary)) {
		field_set_add(fields, GPU_ENERGY);
		field_set_add(fields, GPU_POWER);
	}
	if (wants_any(summary, SUMMARY_THROTTLED, SUMMARY_THROTTLED))
		for (size_t id = GPU_THROTTLE; id <= GPU_THROTTLE_THERMAL; id++)
			field_set_add(fields, id);
	if (plan->of_clients) {
		field_set_add(fields, CLIENT_PID);
		sharing_needs(fields);
	}
	if (summary->with_command_usage)
		command_usage_needs(fields);
	return plan->of_clients || summary->with_command_usage;
}

static struct summary_row *find_group(struct summary *summary, const struct value *row,
				      struct tracked_gpu *tracked, const struct part *part)
{
	struct map *groups = &summary->groups;

	if (tracked->group && tracked->group->window.from == part->window.from)
		return tracked->group;
	if (summary->plan.itemized)
		map_key_number(groups, (int64_t)(intptr_t)tracked);
	if (summary->by_segment)
		map_key_number(groups, summary->segment->number);
	map_key_number(groups, part->window.from);
	FIELD_SET_FOREACH(id, &summary->keys) {
		if (id == SAMPLE_PHASE)
			map_key_text(groups, part->phase);
		else
			map_key_value(groups, &client_schema()->fields[id], &row[id]);
	}

	struct summary_row *group = map_get(groups, sizeof(*group));
	group->order = group->order ?: groups->n_items;
	if (!summary->plan.of_clients && !field_set_has(&summary->keys, SAMPLE_PHASE)) {
		tracked->group = group;
		tracked->tally = NULL;
	}
	return group;
}

static struct tally *find_tally(struct summary *summary, struct tallies *list,
				struct tracked_gpu *tracked, const struct run *run)
{
	map_key_number(&summary->tallies, (int64_t)(intptr_t)list);
	map_key_number(&summary->tallies, (int64_t)(intptr_t)tracked);
	map_key_number(&summary->tallies, (int64_t)(intptr_t)run);

	struct tally *tally = map_get(&summary->tallies, sizeof(*tally));
	if (!tally->tracked) {
		*tally = (struct tally){ .tracked = tracked, .run = run };
		list->items = xreserve(list->items, &list->capacity, list->count + 1,
				       sizeof(struct tally *));
		list->items[list->count++] = tally;
	}
	return tally;
}

/* A whole GPU's figures include those of its partitions. */
static bool is_counted_twice(const struct summary *summary, const struct tracked_gpu *tracked)
{
	return tracked->partition >= 0 && !summary->plan.itemized && !summary->plan.of_clients &&
	       !field_set_has(&summary->keys, GPU_PARTITION) &&
	       !field_set_has(&summary->keys, GPU_UUID);
}

/* A process has a row for each of its GPUs, and each repeats its use of the CPUs. */
static bool repeats_process(const struct summary *summary, size_t place)
{
	const struct table *clients = &summary->sample->clients;
	const int64_t pid = table_row(clients, place)[CLIENT_PID].number;

	for (size_t earlier = 0; earlier < place; earlier++)
		if (summary->placed[earlier].group == summary->placed[place].group &&
		    table_row(clients, earlier)[CLIENT_PID].number == pid)
			return true;
	return false;
}

static void add_entry(struct summary *summary, const struct entry *entry,
		      struct tracked_gpu *tracked)
{
	struct summary_row *group = find_group(summary, entry->row, tracked, entry->part);
	struct tally *tally = tracked->tally ?: find_tally(summary, &group->gpus, tracked, NULL);

	if (tracked->group)
		tracked->tally = tally;
	summary_row_add(group, &summary->plan, entry, tally);
	if (summary->run)
		tally_add(find_tally(summary, &group->runs, tracked, summary->run), entry);
	if (group->in_sample)
		return;
	group->in_sample = true;
	summary->touched = xreserve(summary->touched, &summary->touched_capacity,
				    summary->n_touched + 1, sizeof(struct summary_row *));
	summary->touched[summary->n_touched++] = group;
}

static void add_parts(struct summary *summary, struct entry *entry, struct tracked_gpu *tracked)
{
	step_split(&tracked->step, summary->sample, &summary->parts);
	for (size_t i = 0; i < summary->parts.count; i++) {
		entry->part = &summary->parts.items[i];
		/* Nothing says that a client was there when a gap began. */
		if (!entry->of_client || !tracked->step.is_gap || entry->part->has_sample)
			add_entry(summary, entry, tracked);
	}
}

static void add_gpus(struct summary *summary)
{
	const struct table *gpus = &summary->sample->gpus;

	for (size_t place = 0; place < gpus->n_rows; place++) {
		struct tracked_gpu *tracked = tracked_gpu_at(&summary->gpus, place);
		const struct value *row = table_row(gpus, place);
		struct entry entry = { .row = row,
				       .place = place,
				       .share = { .fraction = 1, .load = row[GPU_UTIL] } };

		if (tracked->counts && !is_counted_twice(summary, tracked))
			add_parts(summary, &entry, tracked);
	}
}

/* Finds the client's GPU and its group, which tells whether the group is alone on the GPU. */
static struct placed_row place_client(struct summary *summary, const struct value *row)
{
	const int gpu = gpu_row_of_client(&summary->sample->gpus, row);
	struct tracked_gpu *tracked = gpu < 0 ? NULL : tracked_gpu_at(&summary->gpus, (size_t)gpu);

	if (!tracked || !tracked->counts)
		return (struct placed_row){ 0 };
	step_split(&tracked->step, summary->sample, &summary->parts);

	const struct part *part = summary->parts.items;
	while (!part->has_sample)
		part++;

	struct summary_row *group = find_group(summary, row, tracked, part);
	sharing_add(&tracked->sharing, row, group);
	return (struct placed_row){ tracked, group };
}

static void add_client(struct summary *summary, size_t place)
{
	struct tracked_gpu *tracked = summary->placed[place].tracked;
	struct value row[CLIENT_FIELD_COUNT];
	struct entry entry = { .row = row, .place = place, .of_client = true };

	memcpy(row, table_row(&summary->sample->clients, place), sizeof(row));
	entry.share = sharing_share(&tracked->sharing, row);
	row[CLIENT_UTIL] = entry.share.load;
	if (summary->with_cpu && repeats_process(summary, place))
		row[CLIENT_CPU].number = 0;
	add_parts(summary, &entry, tracked);
}

static void add_clients(struct summary *summary)
{
	const struct table *gpus = &summary->sample->gpus, *clients = &summary->sample->clients;

	summary->placed = xreserve(summary->placed, &summary->placed_capacity, clients->n_rows + 1,
				   sizeof(*summary->placed));
	for (size_t place = 0; place < gpus->n_rows; place++)
		sharing_start(&tracked_gpu_at(&summary->gpus, place)->sharing,
			      table_row(gpus, place));
	for (size_t place = 0; place < clients->n_rows; place++)
		summary->placed[place] = place_client(summary, table_row(clients, place));
	for (size_t place = 0; place < clients->n_rows; place++)
		if (summary->placed[place].tracked)
			add_client(summary, place);
}

static void end_sample(struct summary *summary)
{
	const struct sample *sample = summary->sample;

	while (summary->n_touched > 0)
		summary_row_end_sample(summary->touched[--summary->n_touched], &summary->plan,
				       &sample->gpus.stamp, summary->segment);
	for (size_t place = 0; place < sample->gpus.n_rows; place++) {
		struct tracked_gpu *tracked = tracked_gpu_at(&summary->gpus, place);

		energy_total_settle(&tracked->energy);
		if (tracked->counts)
			tracked->last_run = summary->run;
		if (tracked->counts && tracked->step.is_covered)
			sharing_end(&tracked->sharing, range_length(tracked->step.range));
	}
}

void summary_add(struct summary *summary, const struct sample *sample,
		 const struct segment *segment)
{
	/* A segment without clients says nothing of who used the GPUs in its time. */
	if (summary->plan.of_clients && !segment->has_clients)
		return;
	if (!summary->sample)
		summary->first_file = segment->file;
	summary->has_several_files |= segment->file != summary->first_file;
	summary->sample = sample;
	summary->segment = segment;
	summary->run = summary->plan.with_runs ? runs_add(&summary->runs, sample, segment) : NULL;
	summary->rows.stamp.time = MAX(summary->rows.stamp.time, sample->gpus.stamp.time);

	const bool by_run = summary->run && summary->plan.by_run && !summary->by_segment;
	tracked_gpus_add(&summary->gpus, sample, segment,
			 by_run ? (int64_t)summary->run->number : segment->number);
	if (summary->plan.of_clients)
		add_clients(summary);
	else
		add_gpus(summary);
	end_sample(summary);
}

static int compare_groups(const void *left, const void *right)
{
	const struct summary_row *a = *(void *const *)left, *b = *(void *const *)right;

	if (a->window.from != b->window.from)
		return a->window.from < b->window.from ? -1 : 1;
	return strcmp(a->host ?: "", b->host ?: "")
		       ?: (a->order > b->order) - (a->order < b->order);
}

/* By window; the GPUs of several files by host; and then in the order in which they came. */
static void sort_groups(struct summary *summary)
{
	struct map *groups = &summary->groups;
	const bool by_host = summary->has_several_files && !summary->by_segment &&
			     (summary->plan.itemized || field_set_has(&summary->keys, SAMPLE_HOST));

	for (size_t i = 0; i < groups->n_items && !by_host; i++)
		((struct summary_row *)groups->items[i])->host = NULL;
	if (groups->n_items > 1)
		qsort(groups->items, groups->n_items, sizeof(*groups->items), compare_groups);
}

void summary_check_filter(const struct summary *summary, const struct field_set *fields)
{
	FIELD_SET_FOREACH(id, fields) {
		const char *name = summary_schema()->fields[id].name;

		for (size_t i = 0; i < summary->groups.n_items; i++)
			if (summary_row_is_mixed(summary->groups.items[i], &summary->plan,
						 summary_column(id)))
				message_once(
					"-w tests whole rows, and a row with more than one %s has none; add %s to -g",
					name, name);
	}
}

void summary_renumber_segments(struct summary *summary, const struct source *source)
{
	for (size_t i = 0; i < summary->groups.n_items; i++) {
		struct summary_row *group = summary->groups.items[i];
		struct value *segment = &group->segment.value;

		if (value_ok(segment))
			segment->number = history_segment_as_named(source, segment->number);
	}
}

bool summary_next_rows(struct summary *summary, size_t limit)
{
	struct table *rows = &summary->rows;

	table_reset(rows, &rows->stamp);
	while (rows->n_rows < limit && summary->n_given < summary->groups.n_items)
		summary_row_fill(summary->groups.items[summary->n_given++], &summary->plan,
				 table_add_row(rows));
	return rows->n_rows > 0;
}

struct table *summary_finish(struct summary *summary, size_t limit)
{
	tracked_gpus_finish(&summary->gpus, wants_energy(summary), summary->with_load);
	sort_groups(summary);
	summary_next_rows(summary, limit);
	return &summary->rows;
}
