/* SPDX-License-Identifier: MIT */
/* Refuses the regular expressions on which regcomp() would spend minutes or gigabytes. */
#pragma once

#include <stddef.h>

/* For all patterns of one expression together, with their repetitions written out. */
#define PATTERN_SIZE_LIMIT 2048

/* Adds the size of PATTERN to *SPENT. Returns why it is refused, or NULL. */
const char *pattern_refusal(const char *pattern, size_t *spent);
