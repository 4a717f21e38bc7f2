/* SPDX-License-Identifier: MIT */
/* Numbers from text, the same in every locale. Each returns 0, -EINVAL or -ERANGE. */
#pragma once

#include <stdint.h>

/* The whole of TEXT, blanks around it aside. */
int parse_int(const char *text, int64_t *number);
/* The same in hexadecimal, with or without 0x. */
int parse_hex(const char *text, uint64_t *number);
/* A leading decimal such as -12.5, times SCALE and rounded. *REST is what follows it. */
int parse_decimal(const char *text, int64_t scale, int64_t *number, const char **rest);
/* 250ms, 0.5s, 2m, 1h or 7d. A bare number counts BARE_UNITs; if that is 0 it is refused. */
int parse_duration(const char *text, int64_t bare_unit, int64_t *duration);
/* The N of a name that is exactly PREFIX and digits, such as card12; else -1. */
int parse_numbered_name(const char *name, const char *prefix);
