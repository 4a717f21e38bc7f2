/* SPDX-License-Identifier: MIT */
/* What a column is. The fields themselves are in the .def files beside this one. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include "model/unit.h"

enum field_type {
	TYPE_NUMBER,
	TYPE_TEXT,
	TYPE_SET, /* text: words joined by + */
	TYPE_TIME, /* a number: microseconds since the epoch, shown as a date */
};

enum field_role {
	ROLE_KEY, /* tells one row from another */
	ROLE_LABEL, /* describes the row; never summed or averaged */
	ROLE_GAUGE,
	ROLE_COUNTER,
};

enum field_flag {
	IDENTITY = 1 << 0, /* of a GPU; keeps its name in client and summary rows */
	CONSTANT = 1 << 1, /* read once while a driver stays bound */
	COSTLY = 1 << 2, /* slow or intrusive, so not recorded unless asked for */
	INTERNAL = 1 << 3, /* for gpuq's own use: users can neither name nor list it */
	ANY_CASE = 1 << 4, /* text that -w compares in any letter case */
	NUMBERED = 1 << 5, /* text whose digits are numbers: 535.54 comes before 535.104 */
	NO_SUM = 1 << 6, /* the unit would allow a sum, but a sum means nothing */
	PER_PROCESS = 1 << 7, /* repeated in all rows with the same pid, so summed once for each */
	MAY_PASS_100 = 1 << 8, /* a percentage of a rating that the hardware can exceed */
	ROUNDS_DOWN = 1 << 9, /* bytes that are left: memory in use rounds up, and the two add up */
	ON_REQUEST = 1 << 10, /* no metric unless asked for, since a scrape would wait for it */
	RANKED = 1 << 11, /* text that is ordered as its words are: warning comes before fault */
};

struct field {
	const char *name;
	enum field_type type;
	enum unit unit;
	enum field_role role;
	unsigned int flags;
	const char *help;
	const char *words; /* all that a text can say, each ended by a NUL; NULL if that is open */
};

/* Turns a row of a .def file into an initializer. The help may be followed by .words = "...". */
#define FIELD_INITIALIZER(id, name, type, unit, role, flags, ...) \
	{ name, TYPE_##type, UNIT_##unit, ROLE_##role, flags, .help = __VA_ARGS__ },

/* NOLINTBEGIN(bugprone-macro-parentheses): WORD is declared */
#define FIELD_WORDS_FOREACH(word, field) \
	for (const char *word = (field)->words; (word) && *(word); (word) += strlen(word) + 1)
/* NOLINTEND(bugprone-macro-parentheses) */

static inline bool field_is_text(const struct field *field)
{
	return field->type == TYPE_TEXT || field->type == TYPE_SET;
}

/* Whether the values of several rows add up to something: watts do, degrees do not. */
bool field_adds_up(const struct field *field);
/* The place of WORD among the field's words, in any letter case; their number if it is none. */
int field_rank(const struct field *field, const char *word);
/* Whether WORD is one of the field's words, in any letter case. */
bool field_has_word(const struct field *field, const char *word);

/*
 * A field set grows with the .def files. The longest schemas are that of clients, which has every
 * field, and that of summaries, which has several for each gauge that users can name.
 */
#define STATISTICS_PER_GAUGE 4
#define SUMMARY_OWN_FIELD_LIMIT 64
/* NOLINTBEGIN(bugprone-macro-parentheses) */
enum {
	FIELDS_DEFINED = 0
#define FIELD(...) +1
#include "model/all-fields.def"
#undef FIELD
	,
	FIELDS_SUMMARIZED = SUMMARY_OWN_FIELD_LIMIT
#define FIELD(id, name, type, unit, role, flags, ...) \
	+((flags)&INTERNAL ? 0 : ROLE_##role == ROLE_GAUGE ? STATISTICS_PER_GAUGE : 1)
#include "model/all-fields.def"
#undef FIELD
	,
	FIELD_SET_WORDS =
		((FIELDS_DEFINED > FIELDS_SUMMARIZED ? FIELDS_DEFINED : FIELDS_SUMMARIZED) + 63) /
		64
};
/* NOLINTEND(bugprone-macro-parentheses) */
#define FIELD_SET_LIMIT ((size_t)FIELD_SET_WORDS * 64)

/* A set of fields of one schema, by their ids. */
struct field_set {
	uint64_t bits[FIELD_SET_WORDS];
};

static inline void field_set_add(struct field_set *set, size_t id)
{
	set->bits[id / 64] |= UINT64_C(1) << (id % 64);
}

static inline void field_set_remove(struct field_set *set, size_t id)
{
	set->bits[id / 64] &= ~(UINT64_C(1) << (id % 64));
}

static inline bool field_set_has(const struct field_set *set, size_t id)
{
	return (set->bits[id / 64] >> (id % 64)) & 1;
}

void field_set_merge(struct field_set *set, const struct field_set *other);
bool field_set_is_empty(const struct field_set *set);
size_t field_set_count(const struct field_set *set);
/* The first member that is FROM or above; FIELD_SET_LIMIT if there is none. */
size_t field_set_next(const struct field_set *set, size_t from);

#define FIELD_SET_FOREACH(id, set)                                         \
	for (size_t id = field_set_next((set), 0); (id) < FIELD_SET_LIMIT; \
	     (id) = field_set_next((set), (id) + 1))
