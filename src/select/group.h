/* SPDX-License-Identifier: MIT */
/* Merges rows that agree in some fields into one row each. */
#pragma once

#include "select/order.h"

struct grouping *grouping_new(const struct schema *schema, const size_t *ids, size_t n_ids);
void grouping_free(struct grouping *grouping);

/* Adds the keys, and what it takes to count nothing twice. */
void grouping_needs(const struct grouping *grouping, struct field_set *fields);
/*
 * Replaces ROWS by the groups, in the order of their keys. They are valid until the next call,
 * and as long as the text of the rows that they came from.
 */
void grouping_apply(struct grouping *grouping, const struct stamp *stamp, struct row_list *rows);
