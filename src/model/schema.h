/* SPDX-License-Identifier: MIT */
/* A schema is the list of fields that one kind of row has. A field's id is its place in it. */
#pragma once

#include "model/field.h"

/* Every schema starts with these. */
enum sample_field {
#define FIELD(id, ...) SAMPLE_##id,
#include "model/sample-fields.def"
#undef FIELD
	SAMPLE_FIELD_COUNT
};

enum gpu_field {
	GPU_FIELDS_FOLLOW = SAMPLE_FIELD_COUNT - 1,
#define FIELD(id, ...) GPU_##id,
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

/* Turns a row of a .def file into an initializer. */
#define FIELD_INITIALIZER(id, name, type, unit, role, flags, help) \
	{ name, TYPE_##type, UNIT_##unit, ROLE_##role, flags, help },

struct schema {
	const char *name; /* "gpu", "client", "summary"... */
	const struct field *fields;
	size_t n_fields;
};

const struct schema *gpu_schema(void);
const struct schema *client_schema(void);

/* Whether TYPED spells NAME, in any letter case and with _ for a dot. */
bool field_name_matches(const char *name, const char *typed);
/* The id of a field that users may name, or -1. */
int schema_find(const struct schema *schema, const char *typed);
/* The name nearest to TYPED, for a message. */
const char *schema_suggest(const struct schema *schema, const char *typed);
/* Like schema_find(), but an unknown name is a usage error. */
size_t schema_require(const struct schema *schema, const char *typed);
