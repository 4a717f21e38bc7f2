/* SPDX-License-Identifier: MIT */
/* Counts the damaged lines of one file, and reports the first few. */
#pragma once

#include <stdint.h>

#include "util/macros.h"

struct damage {
	const char *file_name;
	uint64_t report_limit;
	uint64_t n_lines;
	uint64_t n_reported;
};

/* The text follows "FILE: line N". */
PRINTF_LIKE(3, 4) void damage_report(struct damage *damage, uint64_t line, const char *format, ...);
/* Says how many lines were not reported, if any were. TEXT follows the number. */
void damage_report_rest(const struct damage *damage, const char *text);
