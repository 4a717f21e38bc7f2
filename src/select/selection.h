/* SPDX-License-Identifier: MIT */
/* The stage that every command's rows pass through: where, group, sort, limit. */
#pragma once

#include "model/table.h"

/* The options' own text, or NULL. */
struct selection_spec {
	const char *where;
	const char *group_by;
	const char *sort;
	int64_t limit; /* -1 for none */
};

/* A fault in SPEC is a usage error. */
struct selection *selection_new(const struct schema *schema, const struct selection_spec *spec);
void selection_free(struct selection *selection);

/* Adds the fields that it filters, groups or sorts on. */
void selection_needs(const struct selection *selection, struct field_set *fields);
/* The fields that it groups by, in order. Returns how many: 0 if it does not group. */
size_t selection_groups(const struct selection *selection, const size_t **ids);
/* The chosen rows: TABLE itself or the selection's own, valid until either changes. */
struct table *selection_apply(struct selection *selection, struct table *table);
