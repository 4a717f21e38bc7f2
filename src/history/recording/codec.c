/* SPDX-License-Identifier: MIT */
#include "history/recording/codec.h"

const char *codec_table_key(enum row_kind kind)
{
	static const char *const keys[ROW_KIND_COUNT] = {
		[ROWS_GPU] = "gpus",
		[ROWS_CLIENT] = "clients",
	};

	return keys[kind];
}

const char *codec_unit(const struct field *field)
{
	return field_is_text(field) ? "text" : unit_stored_name(field->unit);
}

json_t *codec_encode(const struct field *field, const struct value *value)
{
	if (value_ok(value))
		return field_is_text(field) ? json_string(value->text)
					    : json_integer(value->number);
	if (value->state == VALUE_UNSUPPORTED)
		return json_null();
	return json_pack("[s]", value_state_name(value->state));
}

struct value codec_reason(const char *word)
{
	enum value_state reason;

	/* A later release may know more reasons. */
	if (!value_state_parse(word, &reason) || reason == VALUE_OK)
		reason = VALUE_INVALID;
	return value_missing(reason);
}

static bool decode_reason(const json_t *json, struct value *value)
{
	const char *word = json_string_value(json_array_get(json, 0));

	if (word)
		*value = codec_reason(word);
	return word;
}

bool codec_decode(const struct field *field, const json_t *json, struct table *texts,
		  struct value *value)
{
	switch (json_typeof(json)) {
	case JSON_INTEGER:
		*value = value_number(json_integer_value(json));
		return !field_is_text(field);
	case JSON_STRING:
		*value = table_bytes(texts, json_string_value(json), json_string_length(json));
		return field_is_text(field);
	case JSON_NULL:
		*value = value_missing(VALUE_UNSUPPORTED);
		return true;
	default:
		return decode_reason(json, value);
	}
}
