/* SPDX-License-Identifier: MIT */
/* Quantities for people, each in a unit that suits its size: 6d 23h, 1.25 kWh, 19.4 GiB. */
#pragma once

#include "model/unit.h"

/* Enough for all but absurd quantities. */
#define HUMAN_WIDTH (sizeof("9999.9 kWh") - 1)

/* Whether a time or an energy is too large to be read at a glance in seconds or joules. */
bool human_is_large(enum unit unit, int64_t number);
/* Appends a time, an energy or an amount of memory. */
void human_add(struct buffer *out, enum unit unit, int64_t number);
/* Appends two amounts of memory in the unit that suits TOTAL: 19.4/79.6 GiB. */
void human_add_share(struct buffer *out, int64_t used, int64_t total);
