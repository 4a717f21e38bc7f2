/* SPDX-License-Identifier: MIT */
/* How long a vendor's library may take to start, which is the same for the whole run. */
#pragma once

#include <stdint.h>

/* A start, and a reading whose calls keep returning, get this many deadlines. */
#define LOADING_FACTOR 5

/* Puts in force a DEADLINE that the user has given. */
void deadline_set(int64_t deadline);
/* LOADING_FACTOR times that deadline, or a minute if none was given. */
int64_t deadline_for_start(void);
