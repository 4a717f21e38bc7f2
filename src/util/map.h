/* SPDX-License-Identifier: MIT */
/* Things found by a key that is made of values, and listed in the order that they came. */
#pragma once

#include "model/table.h"
#include "util/buffer.h"

/* Zeroed, it is empty. */
struct catalog {
	void **items;
	size_t n_items;

	size_t capacity;
	void *tree;
	struct buffer key;
};

/* These add to the key of the next catalog_get(). Missing values are all alike. */
void catalog_key_text(struct catalog *catalog, const char *text);
void catalog_key_number(struct catalog *catalog, int64_t number);
void catalog_key_value(struct catalog *catalog, const struct field *field,
		       const struct value *value);

/* The item with that key: SIZE bytes that never move, and start as zeros. */
void *catalog_get(struct catalog *catalog, size_t size);
/* Frees the items, but nothing that they point to, and leaves CATALOG empty. */
void catalog_free(struct catalog *catalog);
