/* SPDX-License-Identifier: MIT */
/* `all` and globs grow from release to release, while a log keeps the columns that it began with.
 */
#pragma once

#include "format/columns.h"

/* Narrows COLUMNS to those of the log at PATH, if that drops only what a pattern has added. */
void columns_keep_to_log(struct columns *columns, const struct schema *schema, const char *path);
