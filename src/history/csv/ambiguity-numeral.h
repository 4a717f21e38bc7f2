/* SPDX-License-Identifier: MIT */
/* Numbers as spreadsheets spell them: 1,234.5, 1.234,5, 1 234,5 or 1.2345E+03, and a unit. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "model/unit.h"

struct written_number {
	bool negative;
	char digits[48]; /* with their marks */
	int exponent;
	/* The decimal mark that the spelling proves, or 0. */
	char decimal;
	/* Like 1.234, whose mark may also part thousands. */
	bool ambiguous;
	const char *unit; /* the rest of the text */
};

bool written_number_scan(const char *text, struct written_number *written_number);
/* Times SCALE. DECIMAL is the mark for one that is ambiguous. Returns 0, -EINVAL or -ERANGE. */
int written_number_value(const struct written_number *written_number, char decimal, int64_t scale,
			 int64_t *number);

/* Stored units in one SYMBOL, such as GiB; 0 if that does not measure UNIT. */
int64_t unit_symbol_scale(enum unit unit, const char *symbol);
