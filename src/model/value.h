/* SPDX-License-Identifier: MIT */
/* A value is an exact integer, a text, or the reason why there is neither. */
#pragma once

#include <errno.h>
#include <stdbool.h>
#include <stdint.h>
#include <strings.h>

/* A zeroed value claims nothing. */
enum value_state {
	VALUE_UNSUPPORTED,
	VALUE_OK,
	VALUE_DENIED,
	VALUE_ASLEEP,
	VALUE_IDLE, /* left unread by --let-sleep */
	VALUE_LOST,
	VALUE_TIMEOUT,
	VALUE_INVALID, /* a sentinel, nonsense, or a counter that was reset */
	VALUE_PENDING, /* a rate with one reading so far */
	VALUE_STATE_COUNT,
};

/* The error of a value that an Apple GPU lacks between jobs, which is no failure. */
#define ERROR_POWERED_DOWN (-ESHUTDOWN)

struct value {
	enum value_state state;
	int error; /* if a failure left it missing: NVML's code or a negative errno; else 0 */
	union {
		int64_t number; /* in the stored form of the field's unit */
		const char *text; /* printable UTF-8 that lives at least as long as the row */
	};
};

static inline struct value value_number(int64_t number)
{
	return (struct value){ .state = VALUE_OK, .number = number };
}

/* For text that is known to be printable; table_text() takes any other. */
static inline struct value value_text(const char *text)
{
	return (struct value){ .state = VALUE_OK, .text = text };
}

static inline struct value value_missing(enum value_state reason)
{
	return (struct value){ .state = reason };
}

/* Printable TEXT, or unsupported for NULL. */
static inline struct value value_optional_text(const char *text)
{
	return text ? value_text(text) : value_missing(VALUE_UNSUPPORTED);
}

static inline struct value value_failed(enum value_state reason, int error)
{
	return (struct value){ .state = reason, .error = error };
}

static inline bool value_ok(const struct value *value)
{
	return value->state == VALUE_OK;
}

static inline int64_t value_number_or(const struct value *value, int64_t fallback)
{
	return value_ok(value) ? value->number : fallback;
}

/* Whether a flag or a count is there, and is not 0. */
static inline bool value_is_set(const struct value *value)
{
	return value_number_or(value, 0) != 0;
}

/* In any letter case. */
static inline bool value_text_is(const struct value *value, const char *text)
{
	return value_ok(value) && strcasecmp(value->text, text) == 0;
}

/* Whether two numbers are equal, or are both missing for whatever reasons. */
static inline bool value_same_number(const struct value *a, const struct value *b)
{
	return value_ok(a) == value_ok(b) && (!value_ok(a) || a->number == b->number);
}

/* Adds ADDEND to *SUM. The first reason for a missing value stays; an overflow is invalid. */
void value_add(struct value *sum, const struct value *addend);

/* The higher of two numbers. The three differ, on purpose, in which missing values they skip. */

/* Skips none, since a missing value may have been the higher. */
struct value value_max(struct value a, struct value b);
/* Skips what is unsupported, such as an engine that the GPU does not have. */
struct value value_max_supported(struct value a, struct value b);
/* Also skips what is pending, such as the load of a client that was only just found. */
struct value value_max_measured(struct value a, struct value b);
#define value_busier value_max_supported

/* "asleep", "denied" and so on. */
const char *value_state_name(enum value_state state);
bool value_state_parse(const char *name, enum value_state *state);
