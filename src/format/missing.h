/* SPDX-License-Identifier: MIT */
/* Saying why the printed columns lack values. */
#pragma once

#include "format/format.h"

/* Sets each row's `missing` field. */
void missing_fill(const struct printer *printer, struct table *table, struct buffer *scratch);
/* Tells a person, once each, what is asleep or denied and what to do about it. */
void missing_advise(const struct printer *printer, const struct table *table);
/* Only what is denied. */
void missing_advise_denied(const struct printer *printer, const struct table *table);
