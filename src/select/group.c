/* SPDX-License-Identifier: MIT */
#include "select/group.h"

#include "util/alloc.h"

/*
 * Whose figure a value is. A client's row repeats its GPU's figures, and a process has a row for
 * each GPU that it uses, so those are added once for each owner.
 */
enum owner { OWNER_ROW, OWNER_GPU, OWNER_PROCESS, OWNER_COUNT };

struct column {
	struct sort_key key;
	bool adds_up;
	enum owner owner;
};

struct grouping {
	struct sort_order keys;
	bool has_gpu_figures;
	size_t sliced_field; /* missing where those figures are of a whole GPU */
	int pid_field; /* -1 unless some field is PER_PROCESS */
	struct sort_order by_owner[OWNER_COUNT];
	struct row_list members[OWNER_COUNT]; /* of the group at hand, one for each owner */
	struct table groups;
	struct column columns[];
};

static enum owner owner_of(const struct schema *schema, size_t id)
{
	if (id < schema->n_gpu_fields)
		return OWNER_GPU;
	return schema->fields[id].flags & PER_PROCESS ? OWNER_PROCESS : OWNER_ROW;
}

struct grouping *grouping_new(const struct schema *schema, const size_t *ids, size_t n_ids)
{
	struct grouping *grouping =
		xcalloc(1, sizeof(*grouping) + schema->n_fields * sizeof(struct column));

	grouping->groups.schema = schema;
	grouping->has_gpu_figures = schema->n_gpu_fields > GPU_IDENTITY_END;
	grouping->sliced_field = schema->sliced_field ?: GPU_PARTITION;
	grouping->pid_field = -1;

	for (size_t id = 0; id < schema->n_fields; id++) {
		grouping->columns[id] = (struct column){
			.key = sort_key_of(schema, id),
			.adds_up = field_adds_up(&schema->fields[id]),
			.owner = owner_of(schema, id),
		};
		if (grouping->columns[id].owner == OWNER_PROCESS)
			grouping->pid_field = schema_find(schema, "pid");
	}
	for (size_t i = 0; i < n_ids; i++) {
		sort_order_add(&grouping->keys, grouping->columns[ids[i]].key);
		grouping->columns[ids[i]].adds_up = false;
	}

	if (grouping->has_gpu_figures) {
		sort_order_add(&grouping->by_owner[OWNER_GPU], sort_key_of(schema, GPU_INDEX));
		sort_order_add(&grouping->by_owner[OWNER_GPU], sort_key_of(schema, GPU_PARTITION));
	}
	if (grouping->pid_field >= 0)
		sort_order_add(&grouping->by_owner[OWNER_PROCESS],
			       sort_key_of(schema, (size_t)grouping->pid_field));
	return grouping;
}

void grouping_free(struct grouping *grouping)
{
	if (!grouping)
		return;
	for (size_t owner = 0; owner < OWNER_COUNT; owner++) {
		free(grouping->by_owner[owner].keys);
		free(grouping->members[owner].rows);
	}
	free(grouping->keys.keys);
	table_free(&grouping->groups);
	free(grouping);
}

void grouping_needs(const struct grouping *grouping, struct field_set *fields)
{
	for (size_t i = 0; i < grouping->keys.n_keys; i++)
		field_set_add(fields, grouping->keys.keys[i].id);
	if (grouping->has_gpu_figures)
		field_set_add(fields, GPU_INDEX);
	if (grouping->pid_field >= 0)
		field_set_add(fields, (size_t)grouping->pid_field);
}

static void keep_distinct(const struct sort_order *order, struct row_list *list)
{
	size_t kept = 1;

	sort_order_sort(order, list);
	for (size_t i = 1; i < list->n_rows; i++)
		if (sort_order_compare(order, list->rows[kept - 1], list->rows[i]) != 0)
			list->rows[kept++] = list->rows[i];
	list->n_rows = kept;
}

/* A whole GPU's figures include those of its partitions, which sort just before it. */
static void drop_included_partitions(struct grouping *grouping)
{
	struct row_list *gpus = &grouping->members[OWNER_GPU];
	size_t kept = 0;

	for (size_t i = 0; i < gpus->n_rows; i++) {
		const struct value *row = gpus->rows[i];

		while (kept > 0 && !value_ok(&row[grouping->sliced_field]) &&
		       gpus->rows[kept - 1][GPU_INDEX].number == row[GPU_INDEX].number)
			kept--;
		gpus->rows[kept++] = row;
	}
	gpus->n_rows = kept;
}

static void set_members(struct grouping *grouping, const struct value **rows, size_t n_rows)
{
	for (size_t owner = 0; owner < OWNER_COUNT; owner++) {
		struct row_list *members = &grouping->members[owner];

		members->n_rows = 0;
		for (size_t i = 0; i < n_rows; i++)
			row_list_add(members, rows[i]);
		if (grouping->by_owner[owner].n_keys > 0)
			keep_distinct(&grouping->by_owner[owner], members);
	}
	if (grouping->has_gpu_figures)
		drop_included_partitions(grouping);
}

static struct value sum(const struct row_list *members, size_t id)
{
	struct value total = value_number(0);

	for (size_t i = 0; i < members->n_rows; i++)
		value_add(&total, &members->rows[i][id]);
	return total;
}

static struct value agreed(const struct row_list *members, const struct sort_key *key)
{
	const struct value *first = &members->rows[0][key->id];

	for (size_t i = 0; i < members->n_rows; i++) {
		const struct value *value = &members->rows[i][key->id];

		if (!value_ok(value))
			return *value;
		if (sort_key_compare(key, first, value) != 0)
			return value_missing(VALUE_UNSUPPORTED);
	}
	return *first;
}

static void add_group(struct grouping *grouping)
{
	struct value *group = table_add_row(&grouping->groups);

	for (size_t id = 0; id < grouping->groups.schema->n_fields; id++) {
		const struct column *column = &grouping->columns[id];

		group[id] = column->adds_up ? sum(&grouping->members[column->owner], id)
					    : agreed(&grouping->members[OWNER_ROW], &column->key);
	}
}

void grouping_apply(struct grouping *grouping, const struct stamp *stamp, struct row_list *rows)
{
	table_reset(&grouping->groups, stamp);
	sort_order_sort(&grouping->keys, rows);

	for (size_t start = 0, end = 0; start < rows->n_rows; start = end) {
		while (end < rows->n_rows &&
		       sort_order_compare(&grouping->keys, rows->rows[start], rows->rows[end]) == 0)
			end++;
		set_members(grouping, rows->rows + start, end - start);
		add_group(grouping);
	}

	rows->n_rows = 0;
	for (size_t i = 0; i < grouping->groups.n_rows; i++)
		row_list_add(rows, table_row(&grouping->groups, i));
}
