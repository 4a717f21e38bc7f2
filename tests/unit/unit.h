/* SPDX-License-Identifier: MIT */
/* cmocka, with the headers that it needs first. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "model/value.h"
#include "util/macros.h"

#define TEST(name) static void name(UNUSED void **state)

#define assert_value(result, expected)                     \
	do {                                               \
		const struct value actual = (result);      \
		assert_int_equal(actual.state, VALUE_OK);  \
		assert_int_equal(actual.number, expected); \
	} while (0)

#define assert_missing(value, reason) assert_int_equal((value).state, reason)
