/* SPDX-License-Identifier: MIT */
/*
 * The model is plain data, which every process uses. A source fills a table (table.h) with rows of
 * values (value.h). A schema describes one kind of row: its fields (field.h, and the .def files),
 * and all that selection and the formats must know about such rows. A field's id is its place in
 * the schema. Numbers are kept in the stored form of their unit (unit.h).
 */
#pragma once

#include "model/field.h"

/* Every schema starts with these. */
enum sample_field {
#define FIELD(id, ...) SAMPLE_##id,
#include "model/sample-fields.def"
#undef FIELD
	SAMPLE_FIELD_COUNT
};

/* Rows about a GPU go on with its identity, so GPU_INDEX is their index too. */
enum gpu_field {
	GPU_FIELDS_FOLLOW = SAMPLE_FIELD_COUNT - 1,
#define FIELD(id, ...) GPU_##id,
#include "model/identity-fields.def"
	GPU_IDENTITY_END,
	GPU_READINGS_FOLLOW = GPU_IDENTITY_END - 1,
#include "model/gpu-fields.def"
#include "model/smi-fields.def"
#undef FIELD
	GPU_FIELD_COUNT
};

/* A client's row starts with its GPU's row, so GPU_POWER is its gpu.power. */
enum client_field {
	CLIENT_FIELDS_FOLLOW = GPU_FIELD_COUNT - 1,
#define FIELD(id, ...) CLIENT_##id,
#include "model/client-fields.def"
#undef FIELD
	CLIENT_FIELD_COUNT
};

/* The tables of a sample. */
enum row_kind { ROWS_GPU, ROWS_CLIENT, ROW_KIND_COUNT };

/* Only the first three members are required. Lists of fields are written as -o takes them. */
struct schema {
	const char *name; /* "gpu", "client", "summary"... */
	const struct field *fields;
	size_t n_fields;

	/* How many fields, from id 0, are a GPU row's: 0, GPU_IDENTITY_END or GPU_FIELD_COUNT. */
	size_t n_gpu_fields;
	/* The field that is missing if those describe a whole GPU, where not GPU_PARTITION. */
	size_t sliced_field;
	const struct schema *parent; /* whose whole row these rows start with */
	enum row_kind kind; /* for rows that a sample holds */

	const char *default_fields; /* of a stream */
	const char *partition_fields; /* the same under --partitions */
	const char *series_name; /* what metrics start with, where not gpuq_ and the name */
	const char *series_keys; /* what tells rows apart, besides the fields that are keys */
	const char *metric_labels; /* Prometheus's default labels, where not the command's fields */
	bool cuts_text; /* a terminal cuts long text, rather than wrapping it as sentences */
	bool listed_by_fields; /* `gpuq fields` lists these fields */
};

/* Whether the rows have GPU_INDEX and the rest of a GPU's identity. */
static inline bool schema_names_gpu(const struct schema *schema)
{
	return schema->n_gpu_fields > 0;
}

/* Whether each row is a GPU, or a partition of one, and no more. */
static inline bool schema_is_gpu(const struct schema *schema)
{
	return schema->n_gpu_fields == schema->n_fields;
}

/* The first field that the rows have neither from the sample nor from a parent. */
static inline size_t schema_first_own(const struct schema *schema)
{
	return schema->parent ? schema->parent->n_fields : SAMPLE_FIELD_COUNT;
}

const struct schema *row_schema(enum row_kind kind);
const struct schema *gpu_schema(void);
const struct schema *client_schema(void);
/* The schema of that KIND, in which users can also name the fields of a recorded run. */
const struct schema *recorded_schema(enum row_kind kind);
const struct schema *replay_schema(void);

/* Whether TYPED spells NAME, in any letter case and with _ for a dot. */
bool field_name_matches(const char *name, const char *typed);
/* The id of a field that users may name, or -1. */
int schema_find(const struct schema *schema, const char *typed);
/* The name that TYPED is near to, or is a known synonym of; else NULL. */
const char *schema_suggest(const struct schema *schema, const char *typed);
/* The message for a name that schema_find() does not know. The text is kept in OUT. */
const char *schema_explain_unknown(struct buffer *out, const struct schema *schema,
				   const char *typed);
/* Like schema_find(), but an unknown name is a usage error. */
size_t schema_require(const struct schema *schema, const char *typed);
