/* SPDX-License-Identifier: MIT */
/*
 * Selection runs in the main process. device-filter.c (-d) is called by the sources. The rows of
 * every command then pass through selection.c, which applies in turn --where (expression.c, on
 * what parser.c built), --group-by (group.c), --sort (order.c) and --limit. All that these files
 * know about a kind of row is in its schema.
 */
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

/* Adds the fields that the selection filters, groups or sorts on. */
void selection_needs(const struct selection *selection, struct field_set *fields);
/* The fields of --group-by, in order. Returns how many: 0 without that option. */
size_t selection_groups(const struct selection *selection, const size_t **ids);
/* The chosen rows: TABLE itself or the selection's own, valid until either changes. */
struct table *selection_apply(struct selection *selection, struct table *table);
