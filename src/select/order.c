/* SPDX-License-Identifier: MIT */
#include "select/order.h"

#include <strings.h>

#include "util/alloc.h"

void row_list_add(struct row_list *list, const struct value *row)
{
	list->rows = xreserve(list->rows, &list->capacity, list->n_rows + 1,
			      sizeof(const struct value *));
	list->rows[list->n_rows++] = row;
}

struct sort_key sort_key_of(const struct schema *schema, size_t id)
{
	const struct field *field = &schema->fields[id];
	struct sort_key key = { .id = id, .method = BY_NUMBER, .field = field };

	if (field->flags & RANKED)
		key.method = BY_RANK;
	else if (field_is_text(field))
		key.method = field->flags & NUMBERED ? BY_NUMBERED_TEXT : BY_TEXT;
	return key;
}

int sort_key_compare(const struct sort_key *key, const struct value *a, const struct value *b)
{
	const struct value *first = key->descending ? b : a;
	const struct value *second = key->descending ? a : b;

	if (!value_ok(a) || !value_ok(b))
		return value_ok(b) - value_ok(a);
	if (key->method == BY_NUMBERED_TEXT)
		return strverscmp(first->text, second->text);
	if (key->method == BY_RANK)
		return field_rank(key->field, first->text) - field_rank(key->field, second->text)
			       ?: strcasecmp(first->text, second->text);
	if (key->method == BY_TEXT)
		return strcmp(first->text, second->text);
	return (first->number > second->number) - (first->number < second->number);
}

void sort_order_add(struct sort_order *order, struct sort_key key)
{
	order->keys = xreserve(order->keys, &order->capacity, order->n_keys + 1, sizeof(key));
	order->keys[order->n_keys++] = key;
}

int sort_order_compare(const struct sort_order *order, const struct value *a, const struct value *b)
{
	for (size_t i = 0; i < order->n_keys; i++) {
		const struct sort_key *key = &order->keys[i];
		const int result = sort_key_compare(key, &a[key->id], &b[key->id]);

		if (result)
			return result;
	}
	return 0;
}

static int compare_rows(const void *left, const void *right, void *order)
{
	const struct value *a = *(const struct value *const *)left;
	const struct value *b = *(const struct value *const *)right;
	const int result = sort_order_compare(order, a, b);

	return result ? result : (a > b) - (a < b);
}

void sort_order_sort(const struct sort_order *order, struct row_list *list)
{
	if (order->n_keys > 0 && list->n_rows > 1)
		qsort_r(list->rows, list->n_rows, sizeof(const struct value *), compare_rows,
			(void *)order);
}
