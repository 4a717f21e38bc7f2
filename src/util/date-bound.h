/* SPDX-License-Identifier: MIT */
/* --since and --until. */
#pragma once

#include "model/table.h"

struct time_limit {
	bool given;
	bool elapsed; /* TIME counts from the start of each segment, and not from the epoch */
	int64_t time;
};

/* Returns false if TEXT is no time. A time without a zone is local; NOW is the wall clock. */
bool time_limit_parse(const char *text, int64_t now, struct time_limit *limit);
/* The same for an OPTION's TEXT, which may be NULL. A fault is a usage error. */
struct time_limit time_limit_require(const char *option, const char *text, int64_t now);
/* How long after LIMIT the STAMP is, to the millisecond as it is printed; 0 if it is not given. */
int64_t time_limit_compare(const struct time_limit *limit, const struct stamp *stamp);
