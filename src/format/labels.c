/* SPDX-License-Identifier: MIT */
#include "format/labels.h"

#include "util/alloc.h"
#include "util/text.h"

struct series_key {
	size_t row;
	size_t start;
	size_t number;
};

void series_add_prefix(struct buffer *out, const struct printer *printer)
{
	const struct schema *schema = printer->schema;

	if (!schema->series_name)
		buffer_add_text(out, "gpuq_");
	buffer_add_text(out, schema->series_name
				     ?: text_equal(schema->name, "summary") ? "report"
									    : schema->name);
}

struct field_set series_key_fields(const struct printer *printer)
{
	const struct schema *schema = printer->schema;
	struct field_set keys = printer->groups;

	if (printer->only_groups)
		return keys;
	for (size_t id = 0; id < schema->n_fields; id++)
		if (schema->fields[id].role == ROLE_KEY && !(schema->fields[id].flags & INTERNAL))
			field_set_add(&keys, id);

	AUTO(columns_free) struct columns others = columns_parse(schema, schema->series_keys, NULL);
	field_set_merge(&keys, &others.fields);
	return keys;
}

bool series_has_state(const struct printer *printer)
{
	return schema_is_gpu(printer->schema) && !printer->only_groups;
}

void series_keys_reset(struct series_keys *keys)
{
	buffer_truncate(&keys->text, 0);
	keys->count = 0;
}

struct buffer *series_keys_next(struct series_keys *keys)
{
	buffer_add_char(&keys->text, '\0');
	keys->keys = xreserve(keys->keys, &keys->capacity, keys->count + 1, sizeof(*keys->keys));
	keys->keys[keys->count] =
		(struct series_key){ .row = keys->count, .start = keys->text.length, .number = 1 };
	keys->count++;
	return &keys->text;
}

static int compare_rows(const void *a, const void *b)
{
	const struct series_key *first = a, *second = b;

	return (first->row > second->row) - (first->row < second->row);
}

static int compare_texts(const void *a, const void *b, void *context)
{
	const struct series_key *first = a, *second = b;
	const char *text = context;

	return strcmp(text + first->start, text + second->start) ?: compare_rows(a, b);
}

void series_keys_finish(struct series_keys *keys)
{
	if (keys->count < 2)
		return;
	qsort_r(keys->keys, keys->count, sizeof(*keys->keys), compare_texts, keys->text.data);
	for (size_t i = 1; i < keys->count; i++)
		if (text_equal(series_key(keys, i - 1), series_key(keys, i)))
			keys->keys[i].number = keys->keys[i - 1].number + 1;
	qsort(keys->keys, keys->count, sizeof(*keys->keys), compare_rows);
}

const char *series_key(const struct series_keys *keys, size_t row)
{
	return keys->text.data + keys->keys[row].start;
}

size_t series_key_number(const struct series_keys *keys, size_t row)
{
	return keys->keys[row].number;
}

void series_keys_free(struct series_keys *keys)
{
	buffer_free(&keys->text);
	free(keys->keys);
}
