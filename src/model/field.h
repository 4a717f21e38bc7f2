/* SPDX-License-Identifier: MIT */
/* What a column is. The fields themselves are in the .def files beside this one. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "model/unit.h"

enum field_type {
	TYPE_NUMBER,
	TYPE_TEXT,
	TYPE_SET, /* text: words joined by + */
	TYPE_TIME, /* a number: microseconds since the epoch, shown as a date */
};

enum field_role {
	ROLE_KEY, /* tells one row from another */
	ROLE_LABEL, /* describes the row; never summed or averaged */
	ROLE_GAUGE,
	ROLE_COUNTER,
};

enum field_flag {
	IDENTITY = 1 << 0, /* of a GPU; keeps its name in client and summary rows */
	CONSTANT = 1 << 1, /* read once while a driver stays bound */
	COSTLY = 1 << 2, /* slow or intrusive, so not recorded unless asked for */
	INTERNAL = 1 << 3, /* for gpuq's own use: users can neither name nor list it */
};

struct field {
	const char *name;
	enum field_type type;
	enum unit unit;
	enum field_role role;
	unsigned int flags;
	const char *help;
};

static inline bool field_is_text(const struct field *field)
{
	return field->type == TYPE_TEXT || field->type == TYPE_SET;
}

/* A set of fields of one schema, by their place in it. */
#define FIELD_SET_LIMIT 384
struct field_set {
	uint64_t bits[FIELD_SET_LIMIT / 64];
};

static inline void field_set_add(struct field_set *set, size_t id)
{
	set->bits[id / 64] |= UINT64_C(1) << (id % 64);
}

static inline void field_set_remove(struct field_set *set, size_t id)
{
	set->bits[id / 64] &= ~(UINT64_C(1) << (id % 64));
}

static inline bool field_set_has(const struct field_set *set, size_t id)
{
	return (set->bits[id / 64] >> (id % 64)) & 1;
}

void field_set_merge(struct field_set *set, const struct field_set *other);
bool field_set_is_empty(const struct field_set *set);
size_t field_set_count(const struct field_set *set);
/* The first member that is FROM or above; FIELD_SET_LIMIT if there is none. */
size_t field_set_next(const struct field_set *set, size_t from);

#define FIELD_SET_FOREACH(id, set)                                         \
	for (size_t id = field_set_next((set), 0); (id) < FIELD_SET_LIMIT; \
	     (id) = field_set_next((set), (id) + 1))
