/* SPDX-License-Identifier: MIT */
#include "util/map.h"

#include <search.h>
#include <string.h>

#include "util/alloc.h"
#include "util/message.h"

struct listing {
	struct buffer key;
	void *item;
};

void catalog_key_text(struct catalog *catalog, const char *text)
{
	buffer_add_char(&catalog->key, text ? 't' : '-');
	if (text)
		buffer_add(&catalog->key, text, strlen(text) + 1);
}

void catalog_key_number(struct catalog *catalog, int64_t number)
{
	buffer_add_char(&catalog->key, 'n');
	buffer_add(&catalog->key, &number, sizeof(number));
}

void catalog_key_value(struct catalog *catalog, const struct field *field,
		       const struct value *value)
{
	if (!value_ok(value))
		catalog_key_text(catalog, NULL);
	else if (field_is_text(field))
		catalog_key_text(catalog, value->text);
	else
		catalog_key_number(catalog, value->number);
}

static int compare_entries(const void *left, const void *right)
{
	const struct buffer *a = &((const struct listing *)left)->key;
	const struct buffer *b = &((const struct listing *)right)->key;

	if (a->length != b->length)
		return a->length < b->length ? -1 : 1;
	return memcmp(buffer_text(a), buffer_text(b), a->length);
}

static void *add_item(struct catalog *catalog, size_t size)
{
	struct listing *entry = xmalloc(sizeof(*entry));

	*entry = (struct listing){ .key = catalog->key, .item = xcalloc(1, size) };
	catalog->key = (struct buffer){ 0 };
	if (!tsearch(entry, &catalog->tree, compare_entries))
		die(STATUS_IO, "out of memory");
	catalog->items = xreserve(catalog->items, &catalog->capacity, catalog->n_items + 1,
				  sizeof(*catalog->items));
	catalog->items[catalog->n_items++] = entry->item;
	return entry->item;
}

void *catalog_get(struct catalog *catalog, size_t size)
{
	const struct listing wanted = { .key = catalog->key };
	struct listing *const *found = tfind(&wanted, &catalog->tree, compare_entries);

	if (!found)
		return add_item(catalog, size);
	buffer_truncate(&catalog->key, 0);
	return (*found)->item;
}

static void free_entry(void *pointer)
{
	struct listing *entry = pointer;

	buffer_free(&entry->key);
	free(entry->item);
	free(entry);
}

void catalog_free(struct catalog *catalog)
{
	tdestroy(catalog->tree, free_entry);
	free(catalog->items);
	buffer_free(&catalog->key);
	*catalog = (struct catalog){ 0 };
}
