/* SPDX-License-Identifier: MIT */
/* Putting rows in order, for sorting and for grouping. */
#pragma once

#include "model/table.h"

struct sort_key {
	size_t id;
	enum { BY_NUMBER, BY_TEXT, BY_NUMBERED_TEXT, BY_RANK } method;
	const struct field *field;
	bool descending;
};

struct sort_order {
	struct sort_key *keys;
	size_t n_keys;
	size_t capacity;
};

/* Rows of one table, without copying them. Zeroed, it is empty. */
struct row_list {
	const struct value **rows;
	size_t n_rows;
	size_t capacity;
};

void row_list_add(struct row_list *list, const struct value *row);

struct sort_key sort_key_of(const struct schema *schema, size_t id);
/* Missing values equal each other, and come last in either direction. */
int sort_key_compare(const struct sort_key *key, const struct value *a, const struct value *b);

void sort_order_add(struct sort_order *order, struct sort_key key);
int sort_order_compare(const struct sort_order *order, const struct value *a,
		       const struct value *b);
/* Rows that compare equal stay in the order of their table. */
void sort_order_sort(const struct sort_order *order, struct row_list *list);
