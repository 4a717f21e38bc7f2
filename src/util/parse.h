/* SPDX-License-Identifier: MIT */
/* Numbers from text, the same in every locale. Each returns 0, -EINVAL or -ERANGE. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* A number that may fall between two integers. */
struct decimal {
	int64_t floor;
	bool above_floor;
};

/* Negative, zero or positive as NUMBER is below, at or above DECIMAL. */
static inline int decimal_compare(int64_t number, const struct decimal *decimal)
{
	if (number == decimal->floor)
		return decimal->above_floor ? -1 : 0;
	return number < decimal->floor ? -1 : 1;
}

/* The whole of TEXT, blanks around it aside. */
int parse_int(const char *text, int64_t *number);
/* The same in hexadecimal, with or without 0x. */
int parse_hex(const char *text, uint64_t *number);
/* A leading decimal such as -12.5, times SCALE and rounded. *REST is what follows it. */
int parse_decimal(const char *text, int64_t scale, int64_t *number, const char **rest);
/* The same without rounding. */
int parse_decimal_exact(const char *text, int64_t scale, struct decimal *decimal);
/* 250ms, 0.5s, 2m, 1h or 7d. A bare number counts BARE_UNITs; if that is 0 it is refused. */
int parse_duration(const char *text, int64_t bare_unit, int64_t *duration);
/* The N of a name that is exactly PREFIX and digits, such as card12; else -1. */
int parse_numbered_name(const char *name, const char *prefix);
