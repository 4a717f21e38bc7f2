/* SPDX-License-Identifier: MIT */
/* -d: choosing GPUs by their rows, live or recorded. */
#pragma once

#include "model/table.h"

/* LIST as -d takes it. A malformed one is a usage error. */
struct device_filter *device_filter_parse(const char *list);
void device_filter_free(struct device_filter *filter);

/* Whether an item is "mine", which matches only the GPUs and partitions that are added here. */
bool device_filter_wants_own(const struct device_filter *filter);
void device_filter_add_own(struct device_filter *filter, const struct value *row);

/* Adds the GPU fields that the filter looks at. Only uuid and type cost a reading. */
void device_filter_needs(const struct device_filter *filter, struct field_set *fields);
/* Whether any item matches ROW, which has a GPU's identity. Remembers the items that did. */
bool device_filter_matches(struct device_filter *filter, const struct value *row);
/* Drops the rows of TABLE that do not match. */
void device_filter_keep(struct device_filter *filter, struct table *table);
/* Whether every item has matched a row. */
bool device_filter_is_satisfied(const struct device_filter *filter);
/* The same, but names on stderr each item that has not, the nearest word, and all the GPUS. */
bool device_filter_verify(const struct device_filter *filter, const struct table *gpus);
