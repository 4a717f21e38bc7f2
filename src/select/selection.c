/* SPDX-License-Identifier: MIT */
#include "select/selection.h"

#include "select/expression.h"
#include "select/group.h"
#include "util/alloc.h"
#include "util/message.h"
#include "util/text.h"

struct selection {
	struct expression *where;
	struct grouping *grouping;
	size_t *group_ids;
	size_t n_group_ids;
	struct sort_order order;
	int64_t limit;

	struct row_list rows;
	struct table chosen;
};

/* Adds the fields of LIST to ORDER. A repeated one could decide nothing, and is dropped. */
static void parse_keys(const struct schema *schema, const char *option, const char *list,
		       bool directed, struct sort_order *order)
{
	AUTO(freep) char *copy = xstrdup(list);
	struct field_set seen = { 0 };

	for (char *rest = copy; rest;) {
		const char *name = text_trim(strsep(&rest, ","));
		const bool descending = directed && *name == '-';
		struct sort_key key;

		if (directed && (*name == '-' || *name == '+'))
			name++;
		if (!*name)
			die(STATUS_USAGE, "%s '%s' lacks a field name", option, list);
		key = sort_key_of(schema, schema_require(schema, name));
		key.descending = descending;
		if (!field_set_has(&seen, key.id))
			sort_order_add(order, key);
		field_set_add(&seen, key.id);
	}
}

static void parse_groups(struct selection *selection, const struct schema *schema, const char *list)
{
	struct sort_order keys = { 0 };

	parse_keys(schema, "--group-by", list, false, &keys);
	selection->group_ids = xcalloc(keys.n_keys, sizeof(size_t));
	selection->n_group_ids = keys.n_keys;
	for (size_t i = 0; i < keys.n_keys; i++)
		selection->group_ids[i] = keys.keys[i].id;
	selection->grouping = grouping_new(schema, selection->group_ids, keys.n_keys);
	free(keys.keys);
}

struct selection *selection_new(const struct schema *schema, const struct selection_spec *spec)
{
	struct selection *selection = xcalloc(1, sizeof(*selection));

	selection->chosen.schema = schema;
	selection->limit = spec->limit;
	if (spec->where)
		selection->where = expression_require(schema, spec->where);
	if (spec->group_by)
		parse_groups(selection, schema, spec->group_by);
	if (spec->sort)
		parse_keys(schema, "--sort", spec->sort, true, &selection->order);
	return selection;
}

void selection_free(struct selection *selection)
{
	if (!selection)
		return;
	expression_free(selection->where);
	grouping_free(selection->grouping);
	free(selection->group_ids);
	free(selection->order.keys);
	free(selection->rows.rows);
	table_free(&selection->chosen);
	free(selection);
}

void selection_needs(const struct selection *selection, struct field_set *fields)
{
	if (selection->where)
		expression_needs(selection->where, fields);
	if (selection->grouping)
		grouping_needs(selection->grouping, fields);
	for (size_t i = 0; i < selection->order.n_keys; i++)
		field_set_add(fields, selection->order.keys[i].id);
}

size_t selection_groups(const struct selection *selection, const size_t **ids)
{
	*ids = selection->group_ids;
	return selection->n_group_ids;
}

struct table *selection_apply(struct selection *selection, struct table *table)
{
	struct row_list *rows = &selection->rows;

	if (!selection->where && !selection->grouping && selection->order.n_keys == 0 &&
	    selection->limit < 0)
		return table;

	rows->n_rows = 0;
	for (size_t i = 0; i < table->n_rows; i++)
		if (!selection->where || expression_holds(selection->where, table_row(table, i)))
			row_list_add(rows, table_row(table, i));
	if (selection->grouping)
		grouping_apply(selection->grouping, &table->stamp, rows);
	sort_order_sort(&selection->order, rows);
	if (selection->limit >= 0 && (uint64_t)selection->limit < rows->n_rows)
		rows->n_rows = (size_t)selection->limit;

	/* The text stays TABLE's. */
	table_reset(&selection->chosen, &table->stamp);
	for (size_t i = 0; i < rows->n_rows; i++)
		memcpy(table_add_row(&selection->chosen), rows->rows[i],
		       table->schema->n_fields * sizeof(struct value));
	return &selection->chosen;
}
