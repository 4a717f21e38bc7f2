/* SPDX-License-Identifier: MIT */
/* Allocation that ends the program instead of returning NULL. */
#pragma once

#include <stddef.h>

#include "util/macros.h"

#define ALLOCATES __attribute__((returns_nonnull, warn_unused_result))

ALLOCATES void *xmalloc(size_t size);
ALLOCATES void *xcalloc(size_t count, size_t size);
ALLOCATES void *xreallocarray(void *old, size_t count, size_t size);
ALLOCATES char *xstrdup(const char *text);
ALLOCATES char *xstrndup(const char *text, size_t length);
ALLOCATES PRINTF_LIKE(1, 2) char *xasprintf(const char *format, ...);

/* Returns ARRAY with room for NEEDED elements of SIZE bytes, and updates *CAPACITY. */
ALLOCATES void *xreserve(void *array, size_t *capacity, size_t needed, size_t size);
