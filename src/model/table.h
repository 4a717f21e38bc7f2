/* SPDX-License-Identifier: MIT */
/* The rows of one sample. A row is an array with a value for every field of the schema. */
#pragma once

#include "model/schema.h"
#include "model/value.h"
#include "util/map.h"

struct stamp {
	int64_t time; /* wall clock */
	int64_t elapsed; /* since the first sample; never steps, and runs through a suspend */
	int64_t missed; /* ticks skipped before this sample */
	int64_t waited; /* how long the sample before kept gpuq waiting, which is no gap */
	const char *host; /* printable, or NULL if unknown; outlives the rows */
};

/* Zeroed, with SCHEMA set, it is empty. Reuse one, and a stream allocates nothing. */
struct table {
	const struct schema *schema;
	struct stamp stamp;
	size_t n_rows;

	struct value *cells;
	size_t capacity;
	struct text_block *texts;
};

/* A phase of a wrapped command begins. */
struct mark {
	int64_t elapsed;
	const char *phase; /* NULL for the time before the first; lives as long as the rows */
};

/* What a wrapped command did, in elapsed time. Zeroed, it says nothing. */
struct timeline {
	int64_t started;
	int64_t ended; /* 0 while the command runs */
	/* If the phase has changed: the one at the sample before, and then each that began. */
	struct mark *marks;
	size_t n_marks;
	size_t capacity;
};

/* What a source gives for one moment. */
struct sample {
	union {
		struct table tables[ROW_KIND_COUNT];
		struct {
			struct table gpus;
			struct table clients; /* empty unless they were asked for */
		};
	};
	struct timeline timeline;
};

/* Drops all rows and their text, and starts the sample at STAMP. */
void table_reset(struct table *table, const struct stamp *stamp);
void table_free(struct table *table);

/* A new row, stamped and otherwise unsupported. Pointers to earlier rows become invalid. */
struct value *table_add_row(struct table *table);
/* A new row that equals ROW, of another table with this schema, and owns its text. */
struct value *table_copy_row(struct table *table, const struct value *row);

static inline struct value *table_row(const struct table *table, size_t row)
{
	return table->cells + row * table->schema->n_fields;
}

/* A printable copy of untrusted text, which lives until the table is reset. */
struct value table_text(struct table *table, const char *text);
struct value table_bytes(struct table *table, const char *bytes, size_t length);

void sample_init(struct sample *sample);
void sample_reset(struct sample *sample, const struct stamp *stamp);
void sample_free(struct sample *sample);
/* Gives every row the VALUE of a field that all rows have. */
void sample_set(struct sample *sample, enum sample_field id, struct value value);
/* The text that sample_set() gave, or NULL. */
const char *sample_text(const struct sample *sample, enum sample_field id);
/* PHASE may be NULL. The sample keeps a printable copy. */
void sample_add_mark(struct sample *sample, int64_t elapsed, const char *phase);

/* Adds a value to the key of the next map_get(). Missing values are all alike. */
void map_key_value(struct map *map, const struct field *field, const struct value *value);
