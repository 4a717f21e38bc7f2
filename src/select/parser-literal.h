/* SPDX-License-Identifier: MIT */
/* The numbers of an expression. */
#pragma once

#include "model/unit.h"

/* In the stored form of a unit, which it may fall between. */
struct literal {
	int64_t floor;
	bool above_floor;
};

/* The length of the decimal, such as -12.5, that TEXT starts with; 0 if there is none. */
size_t literal_length(const char *text);
/* The stored units in one SYMBOL, or in one shown unit if that is empty; 0 if it does not fit. */
int64_t literal_scale(enum unit unit, const char *symbol);
/* The symbols that fit UNIT, for a message. Returns TEXT. */
#define LITERAL_SYMBOLS_SIZE 96
const char *literal_symbols(char text[LITERAL_SYMBOLS_SIZE], enum unit unit);
/* That decimal times SCALE, exactly. False if it is too large. */
bool literal_parse_number(const char *text, int64_t scale, struct literal *literal);

/* Negative, zero or positive as NUMBER is below, at or above LITERAL. */
int literal_compare(int64_t number, const struct literal *literal);
