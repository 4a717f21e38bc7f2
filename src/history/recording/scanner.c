/* SPDX-License-Identifier: MIT */
#include "history/recording/scanner.h"

#include <string.h>

#include "history/recording/codec.h"
#include "util/clock.h"

/* No number of this many digits overflows. */
#define DIGIT_LIMIT 18

struct cursor {
	const char *at;
	const char *end;
};

static inline bool take(struct cursor *cursor, const char *text)
{
	const size_t length = strlen(text);

	if ((size_t)(cursor->end - cursor->at) < length || memcmp(cursor->at, text, length) != 0)
		return false;
	cursor->at += length;
	return true;
}

/* A fraction or an exponent is refused by the caller, which expects a comma or a bracket. */
static inline bool take_integer(struct cursor *cursor, int64_t *number)
{
	const bool is_negative = take(cursor, "-");
	const char *first = cursor->at, *at = first;
	uint64_t sum = 0;

	for (unsigned int digit; at < cursor->end && (digit = (unsigned int)(*at - '0')) <= 9; at++)
		sum = 10 * sum + digit;
	if (at == first || at - first > DIGIT_LIMIT || (*first == '0' && at - first > 1))
		return false;
	cursor->at = at;
	*number = is_negative ? -(int64_t)sum : (int64_t)sum;
	return true;
}

static bool take_count(struct cursor *cursor, int64_t limit, int64_t *number)
{
	return take_integer(cursor, number) && *number >= 0 && *number <= limit;
}

/* Only printable ASCII, without escapes. */
static bool take_text(struct cursor *cursor, struct table *texts, struct value *value)
{
	if (!take(cursor, "\""))
		return false;

	const char *first = cursor->at, *at = first;
	while (at < cursor->end && *at >= ' ' && *at <= '~' && *at != '"' && *at != '\\')
		at++;
	cursor->at = at;
	*value = table_bytes(texts, first, (size_t)(at - first));
	return take(cursor, "\"");
}

/* FIELD is NULL if the value is not wanted, and may then be of any type. */
static inline bool take_value(struct cursor *cursor, const struct field *field, struct table *texts,
			      struct value *value)
{
	switch (cursor->at < cursor->end ? *cursor->at : '\0') {
	case '"':
		return take_text(cursor, texts, value) && (!field || field_is_text(field));
	case 'n':
		*value = value_missing(VALUE_UNSUPPORTED);
		return take(cursor, "null");
	case '[':
		if (!take(cursor, "[") || !take_text(cursor, texts, value))
			return false;
		*value = codec_reason(value->text);
		return take(cursor, "]");
	default:
		*value = value_number(0);
		return take_integer(cursor, &value->number) && (!field || !field_is_text(field));
	}
}

static bool take_rows(struct cursor *cursor, const struct recorded_table *recorded, bool wanted,
		      struct table *table)
{
	const struct field *fields = table->schema->fields;
	struct value unwanted;
	size_t next = 0;

	for (size_t place = 0; place < recorded->n_rows; place++) {
		struct value *row = wanted ? header_add_row(recorded, &next, table) : NULL;

		if ((place > 0 && !take(cursor, ",")) || !take(cursor, "["))
			return false;
		for (size_t i = 0; i < recorded->n_columns; i++) {
			const int id = row ? recorded->columns[i] : -1;

			if ((i > 0 && !take(cursor, ",")) ||
			    !take_value(cursor, id < 0 ? NULL : &fields[id], table,
					id < 0 ? &unwanted : &row[id]))
				return false;
		}
		if (!take(cursor, "]"))
			return false;
	}
	return take(cursor, "]");
}

/* The delays come before the rows, so they are passed once to be checked and once to be kept. */
static bool take_delays(struct cursor *cursor, struct table *gpus)
{
	size_t place = 0;

	do {
		int64_t delay;

		if (!take_integer(cursor, &delay))
			return false;
		header_set_delay(gpus, place++, delay);
	} while (take(cursor, ","));
	return take(cursor, "]");
}

static int64_t take_id(struct cursor *cursor)
{
	int64_t id;

	return take(cursor, "{\"header\":") && take_count(cursor, INT64_MAX, &id) ? id : -1;
}

static bool take_stamp(struct cursor *cursor, struct stamp *stamp)
{
	return take(cursor, ",\"time\":") && take_count(cursor, LATEST_TIME, &stamp->time) &&
	       take(cursor, ",\"elapsed\":") && take_count(cursor, LATEST_TIME, &stamp->elapsed) &&
	       take(cursor, ",\"missed\":") && take_count(cursor, INT32_MAX, &stamp->missed) &&
	       (!take(cursor, ",\"waited\":") || take_count(cursor, DAY, &stamp->waited));
}

int64_t scan_header_id(struct byte_span line)
{
	return take_id(&(struct cursor){ line.bytes, line.bytes + line.length });
}

bool scan_sample(const struct header *header, struct byte_span line, bool with_clients,
		 struct sample *sample)
{
	struct cursor cursor = { line.bytes, line.bytes + line.length };
	struct stamp stamp = { .host = header->host };
	struct value phase = value_missing(VALUE_UNSUPPORTED);

	if (take_id(&cursor) < 0 || !take_stamp(&cursor, &stamp))
		return false;
	sample_reset(sample, &stamp);

	const bool has_delays = take(&cursor, ",\"delays\":[");
	struct cursor delays = cursor;

	if ((has_delays && !take_delays(&cursor, &sample->gpus)) || !take(&cursor, ",\"gpus\":[") ||
	    !take_rows(&cursor, &header->tables[ROWS_GPU], true, &sample->gpus))
		return false;
	if (header->segment.has_clients &&
	    !(take(&cursor, ",\"clients\":[") &&
	      take_rows(&cursor, &header->tables[ROWS_CLIENT], with_clients, &sample->clients)))
		return false;
	if ((take(&cursor, ",\"phase\":") && !take_text(&cursor, &sample->gpus, &phase)) ||
	    !take(&cursor, "}") || cursor.at != cursor.end)
		return false;
	if (has_delays)
		take_delays(&delays, &sample->gpus);
	return !header_finish_sample(header, phase, sample);
}
