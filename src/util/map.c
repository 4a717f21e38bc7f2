/* SPDX-License-Identifier: MIT */
#include "util/map.h"

#include <search.h>
#include <string.h>

#include "util/alloc.h"
#include "util/message.h"

struct map_entry {
	struct buffer key;
	void *item;
};

void map_key_text(struct map *map, const char *text)
{
	buffer_add_char(&map->key, text ? 't' : '-');
	if (text)
		buffer_add(&map->key, text, strlen(text) + 1);
}

void map_key_number(struct map *map, int64_t number)
{
	buffer_add_char(&map->key, 'n');
	buffer_add(&map->key, &number, sizeof(number));
}

static int compare_entries(const void *left, const void *right)
{
	const struct buffer *a = &((const struct map_entry *)left)->key;
	const struct buffer *b = &((const struct map_entry *)right)->key;

	if (a->length != b->length)
		return a->length < b->length ? -1 : 1;
	return memcmp(buffer_text(a), buffer_text(b), a->length);
}

static void *add_item(struct map *map, size_t size)
{
	struct map_entry *entry = xmalloc(sizeof(*entry));

	*entry = (struct map_entry){ .key = map->key, .item = xcalloc(1, size) };
	map->key = (struct buffer){ 0 };
	if (!tsearch(entry, &map->tree, compare_entries))
		die(STATUS_IO, "out of memory");
	map->items = xreserve(map->items, &map->capacity, map->n_items + 1, sizeof(*map->items));
	map->items[map->n_items++] = entry->item;
	return entry->item;
}

static void *find_item(const struct map *map)
{
	const struct map_entry wanted = { .key = map->key };
	struct map_entry *const *found = tfind(&wanted, &map->tree, compare_entries);

	return found ? (*found)->item : NULL;
}

void *map_get(struct map *map, size_t size)
{
	void *item = find_item(map) ?: add_item(map, size);

	buffer_truncate(&map->key, 0);
	return item;
}

void *map_find(struct map *map)
{
	void *item = find_item(map);

	buffer_truncate(&map->key, 0);
	return item;
}

static void free_entry(void *pointer)
{
	struct map_entry *entry = pointer;

	buffer_free(&entry->key);
	free(entry->item);
	free(entry);
}

void map_free(struct map *map)
{
	tdestroy(map->tree, free_entry);
	free(map->items);
	buffer_free(&map->key);
	*map = (struct map){ 0 };
}
