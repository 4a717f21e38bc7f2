/* SPDX-License-Identifier: MIT */
/* -o: which fields are printed, and in what order. */
#pragma once

#include "model/schema.h"

/* Zeroed, it is empty. */
struct columns {
	size_t *ids;
	size_t count;
	size_t capacity;
	struct field_set fields; /* the same ids, as a set */
	struct field_set named; /* those that the user spelled out, not by default or by pattern */
	struct field_set by_pattern; /* those that `all` or a glob has added */
};

/*
 * The columns that LIST, as -o takes it, asks for; those of DEFAULTS if it is NULL.
 * A fault in LIST is a usage error.
 */
struct columns columns_parse(const struct schema *schema, const char *list, const char *defaults);
/* The same where COLUMNS already holds the defaults. */
void columns_choose(struct columns *columns, const struct schema *schema, const char *list);
/* The same, but it cuts LIST up, and returns the item that is at fault or NULL. */
const char *columns_try(struct columns *columns, const struct schema *schema, char *list);
/* Appends a field, unless it is there already. */
void columns_add(struct columns *columns, size_t id);
void columns_free(struct columns *columns);
