/* SPDX-License-Identifier: MIT */
/* Things found by a key that is made of values, and listed in the order that they came. */
#pragma once

#include <stdint.h>

#include "util/buffer.h"

/* Zeroed, it is empty. */
struct map {
	void **items;
	size_t n_items;

	size_t capacity;
	void *tree;
	struct buffer key;
};

/* These add to the key of the next map_get(). */
void map_key_text(struct map *map, const char *text);
void map_key_number(struct map *map, int64_t number);

/* The item with that key: SIZE bytes that never move, and start as zeros. */
void *map_get(struct map *map, size_t size);
/* The same, but NULL if there is no such item. */
void *map_find(struct map *map);
/* Frees the items, but nothing that they point to, and leaves MAP empty. */
void map_free(struct map *map);
