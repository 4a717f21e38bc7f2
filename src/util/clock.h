/* SPDX-License-Identifier: MIT */
/* Every time and duration in gpuq is an int64_t of microseconds. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#define MILLISECOND INT64_C(1000)
#define SECOND (1000 * MILLISECOND)
#define MINUTE (60 * SECOND)
#define HOUR (60 * MINUTE)
#define DAY (24 * HOUR)

/* Never steps, and stops while the machine is suspended: for deadlines and rates. */
int64_t clock_monotonic(void);
/* Never steps, and runs through a suspend: for schedules and elapsed time. */
int64_t clock_boot(void);
/* Since the epoch; may step. */
int64_t clock_wall(void);

/* RFC 3339 with milliseconds, in UTC or with the local offset. Returns TEXT. */
#define TIMESTAMP_SIZE 48
const char *clock_format(char text[TIMESTAMP_SIZE], int64_t wall, bool local);
