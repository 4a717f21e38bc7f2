/* SPDX-License-Identifier: MIT */
/* Some values of a row, kept past its sample: an array with a value for each of the COLUMNS. */
#pragma once

#include "format/columns.h"
#include "model/value.h"

/* *KEPT is NULL at first. What describes a GPU or a process stays if ROW no longer has it. */
void kept_row_update(struct value **kept, const struct columns *columns, const struct value *row);
void kept_row_free(struct value *kept, const struct columns *columns);
