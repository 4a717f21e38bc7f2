/* SPDX-License-Identifier: MIT */
#include "model/field.h"

#include <strings.h>

#include "util/macros.h"

bool field_adds_up(const struct field *field)
{
	if (field->type != TYPE_NUMBER || field->role == ROLE_KEY || field->role == ROLE_LABEL)
		return false;
	if (field->unit == UNIT_CELSIUS || field->unit == UNIT_HERTZ || field->unit == UNIT_VOLTS)
		return false;
	return !(field->flags & NO_SUM);
}

int field_rank(const struct field *field, const char *word)
{
	int rank = 0;

	FIELD_WORDS_FOREACH(known, field) {
		if (strcasecmp(known, word) == 0)
			break;
		rank++;
	}
	return rank;
}

bool field_has_word(const struct field *field, const char *word)
{
	FIELD_WORDS_FOREACH(known, field)
		if (strcasecmp(known, word) == 0)
			return true;
	return false;
}

void field_set_merge(struct field_set *set, const struct field_set *other)
{
	for (size_t i = 0; i < ARRAY_SIZE(set->bits); i++)
		set->bits[i] |= other->bits[i];
}

bool field_set_is_empty(const struct field_set *set)
{
	return field_set_next(set, 0) == FIELD_SET_LIMIT;
}

size_t field_set_count(const struct field_set *set)
{
	size_t count = 0;

	for (size_t i = 0; i < ARRAY_SIZE(set->bits); i++)
		count += __builtin_popcountll(set->bits[i]);
	return count;
}

size_t field_set_next(const struct field_set *set, size_t from)
{
	for (; from < FIELD_SET_LIMIT; from += 64 - from % 64) {
		const uint64_t bits = set->bits[from / 64] >> (from % 64);

		if (bits)
			return from + __builtin_ctzll(bits);
	}
	return FIELD_SET_LIMIT;
}
