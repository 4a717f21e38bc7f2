/* SPDX-License-Identifier: MIT */
#include "model/table.h"

#include "util/alloc.h"
#include "util/clock.h"
#include "util/text.h"

/* Text never moves, so a full block is kept behind a larger one. */
struct text_block {
	struct text_block *older;
	size_t size;
	size_t used;
	char bytes[];
};

static void free_blocks(struct text_block *block)
{
	while (block) {
		struct text_block *older = block->older;

		free(block);
		block = older;
	}
}

static const char *keep_text(struct table *table, const char *bytes, size_t length)
{
	struct text_block *block = table->texts;

	if (!block || block->size - block->used <= length) {
		const size_t size = MAX(length + 1, block ? 2 * block->size : 1024);

		block = xmalloc(sizeof(*block) + size);
		*block = (struct text_block){ .older = table->texts, .size = size };
		table->texts = block;
	}

	char *kept = block->bytes + block->used;
	memcpy(kept, bytes, length);
	kept[length] = '\0';
	block->used += length + 1;
	return kept;
}

struct value table_bytes(struct table *table, const char *bytes, size_t length)
{
	if (text_plain_length(bytes, length) == length)
		return value_text(keep_text(table, bytes, length));

	AUTO(buffer_free) struct buffer clean = { 0 };
	text_sanitize(&clean, bytes, length);
	return value_text(keep_text(table, clean.data, clean.length));
}

struct value table_text(struct table *table, const char *text)
{
	return table_bytes(table, text, strlen(text));
}

void table_reset(struct table *table, const struct stamp *stamp)
{
	table->stamp = *stamp;
	table->n_rows = 0;
	if (table->texts) {
		free_blocks(TAKE(table->texts->older));
		table->texts->used = 0;
	}
}

void table_free(struct table *table)
{
	free(table->cells);
	free_blocks(table->texts);
	*table = (struct table){ .schema = table->schema };
}

static struct value *append_row(struct table *table)
{
	table->cells = xreserve(table->cells, &table->capacity, table->n_rows + 1,
				table->schema->n_fields * sizeof(struct value));
	return table_row(table, table->n_rows++);
}

struct value *table_add_row(struct table *table)
{
	const struct stamp *stamp = &table->stamp;
	struct value *row = append_row(table);
	/* Cut as the date is, so that the two never differ by a rounded millisecond. */
	const int64_t time = stamp->time - stamp->time % MILLISECOND;

	memset(row, 0, table->schema->n_fields * sizeof(*row));
	row[SAMPLE_TIME] = value_number(time);
	row[SAMPLE_TIME_UNIX] = value_number(time);
	row[SAMPLE_ELAPSED] = value_number(stamp->elapsed);
	row[SAMPLE_MISSED] = value_number(stamp->missed);
	if (stamp->host)
		row[SAMPLE_HOST] = value_text(stamp->host);
	return row;
}

struct value *table_copy_row(struct table *table, const struct value *row)
{
	struct value *copy = append_row(table);

	for (size_t id = 0; id < table->schema->n_fields; id++) {
		copy[id] = row[id];
		if (value_ok(&row[id]) && field_is_text(&table->schema->fields[id]))
			copy[id].text = keep_text(table, row[id].text, strlen(row[id].text));
	}
	return copy;
}

void sample_init(struct sample *sample)
{
	*sample = (struct sample){ 0 };
	for (enum row_kind kind = 0; kind < ROW_KIND_COUNT; kind++)
		sample->tables[kind].schema = row_schema(kind);
}

void sample_reset(struct sample *sample, const struct stamp *stamp)
{
	for (enum row_kind kind = 0; kind < ROW_KIND_COUNT; kind++)
		table_reset(&sample->tables[kind], stamp);
	sample->timeline.started = sample->timeline.ended = 0;
	sample->timeline.n_marks = 0;
}

void sample_free(struct sample *sample)
{
	for (enum row_kind kind = 0; kind < ROW_KIND_COUNT; kind++)
		table_free(&sample->tables[kind]);
	free(sample->timeline.marks);
	sample->timeline = (struct timeline){ 0 };
}

void sample_set(struct sample *sample, enum sample_field id, struct value value)
{
	for (enum row_kind kind = 0; kind < ROW_KIND_COUNT; kind++)
		for (size_t place = 0; place < sample->tables[kind].n_rows; place++)
			table_row(&sample->tables[kind], place)[id] = value;
}

const char *sample_text(const struct sample *sample, enum sample_field id)
{
	const struct value *value = sample->gpus.n_rows ? &table_row(&sample->gpus, 0)[id] : NULL;

	return value && value_ok(value) ? value->text : NULL;
}

void sample_add_mark(struct sample *sample, int64_t elapsed, const char *phase)
{
	struct timeline *timeline = &sample->timeline;

	timeline->marks = xreserve(timeline->marks, &timeline->capacity, timeline->n_marks + 1,
				   sizeof(*timeline->marks));
	timeline->marks[timeline->n_marks++] =
		(struct mark){ elapsed, phase ? table_text(&sample->gpus, phase).text : NULL };
}

void map_key_value(struct map *map, const struct field *field, const struct value *value)
{
	if (!value_ok(value))
		map_key_text(map, NULL);
	else if (field_is_text(field))
		map_key_text(map, value->text);
	else
		map_key_number(map, value->number);
}
