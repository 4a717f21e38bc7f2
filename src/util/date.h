/* SPDX-License-Identifier: MIT */
/* Dates as programs and spreadsheets spell them. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum date_order {
	ORDER_UNKNOWN,
	ORDER_DAY_FIRST,
	ORDER_MONTH_FIRST,
};

struct date {
	int64_t clock; /* what the clock on the wall showed, counted as if it were UTC */
	bool has_offset;
	int64_t offset; /* east of UTC */
	bool has_fraction; /* of a second */
	enum date_order order; /* the only order in which a date like 13/02/2026 can be read */
};

/*
 * Takes 2026-07-14, 2026/07/14, 14.07.2026, 7/14/26, 14 Jul 2026 or Jul 14, 2026, with or without
 * a time, AM or PM and an offset, and what date(1) prints. Returns 0, -EINVAL, or -EDOM for
 * a date like 01/02/2026 if ORDER is unknown.
 */
int date_parse(const char *text, enum date_order order, struct date *date);

/*
 * The moments that DATE can mean, earliest first; without an offset, DATE is local time. Returns
 * how many: 2 in the hour that summer time repeats, and 0 in the hour that summer time skips.
 */
int date_moments(const struct date *date, int64_t moments[2]);

/*
 * The start of the window of LENGTH that holds MOMENT, and in *END its end. Windows of an hour or
 * less divide the local clock's hours; longer ones its days, and weeks from Monday.
 */
int64_t date_window(int64_t moment, int64_t length, int64_t *end);

/* The value of --since or --until. */
struct time_limit {
	bool given;
	bool elapsed; /* TIME counts from the start of each segment, and not from the epoch */
	int64_t time;
};

/* Returns false if TEXT is no time. A time without a zone is local; NOW is the wall clock. */
bool time_limit_parse(const char *text, int64_t now, struct time_limit *limit);
/* The same for an OPTION's TEXT, which may be NULL. A fault is a usage error. */
struct time_limit time_limit_require(const char *option, const char *text, int64_t now);
