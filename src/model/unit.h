/* SPDX-License-Identifier: MIT */
/* Numbers are stored exactly, in small units, and are scaled and rounded only to be shown. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "util/buffer.h"

struct field;

enum unit {
	UNIT_NONE,
	UNIT_PERCENT, /* stored in thousandths of a percent */
	UNIT_BYTES, /* shown in MiB */
	UNIT_WATTS, /* stored in microwatts */
	UNIT_JOULES, /* stored in microjoules */
	UNIT_VOLTS, /* stored in millivolts */
	UNIT_CELSIUS, /* stored in millidegrees */
	UNIT_HERTZ, /* shown in MHz */
	UNIT_RPM,
	UNIT_SECONDS, /* stored in microseconds */
	UNIT_TRAFFIC, /* stored in bytes a second, and shown in MB/s */
	UNIT_BANDWIDTH, /* stored in bytes a second, and shown in GB/s */
	UNIT_COUNT,
};

/* One of each, as stored. */
#define PERCENT INT64_C(1000)
#define MEBIBYTE (INT64_C(1) << 20)
#define WATT INT64_C(1000000)
#define JOULE INT64_C(1000000)
#define VOLT INT64_C(1000)
#define DEGREE INT64_C(1000)
#define MEGAHERTZ INT64_C(1000000)
#define MEGABYTE INT64_C(1000000)
#define GIGABYTE INT64_C(1000000000)

struct unit_info {
	const char *symbol; /* ASCII: "W", "C"; "" for none */
	int64_t scale; /* stored units in one shown unit */
	unsigned int decimals;
	bool drops_zeros; /* 45, not 45.0 */
	bool rounds_up; /* so that memory in use is never 0 */
	bool rounds_down;
};

/* With EXACT_BYTES (-b), memory is shown in bytes. */
const struct unit_info *unit_info(enum unit unit, bool exact_bytes);
/* The same, with FIELD's own way of rounding. */
const struct unit_info *unit_of_field(const struct field *field, bool exact_bytes);
/* The unit as Prometheus wants it, with every stored digit. The symbol is a suffix: "_watts". */
const struct unit_info *unit_metric(enum unit unit);
/* What a recording calls the stored form: "microwatts". */
const char *unit_stored_name(enum unit unit);

/*
 * The stored units in one SYMBOL, or in one shown unit if SYMBOL is empty; 0 if SYMBOL is not of
 * this unit. Letter case is free, except that m and M differ for watts, joules and volts.
 */
int64_t unit_scale(enum unit unit, const char *symbol);
/* The same for a log, whose titles may be in capitals: MW and MV mean milli there. */
int64_t unit_scale_in_log(enum unit unit, const char *symbol);
/* The symbols of UNIT, for a message. The text is kept in LIST, which must be empty. */
const char *unit_list_symbols(struct buffer *list, enum unit unit);

/* Whether NUMBER can be a reading or, if the field adds up, the sum of N_SUMMED readings. */
bool unit_is_possible(const struct field *field, int64_t number, int64_t n_summed);
/* The same with wider ranges for fans and temperatures, which other programs have logged. */
bool unit_is_possible_in_log(const struct field *field, int64_t number, int64_t n_summed);

/* NUMBER as it is shown, times 10 to the power of the unit's decimals. */
int64_t unit_round(const struct unit_info *unit, int64_t number);

/* NUMBER as it is shown, without the symbol. Returns the length. */
#define NUMBER_SIZE 32
size_t unit_format(char text[NUMBER_SIZE], const struct unit_info *unit, int64_t number);
