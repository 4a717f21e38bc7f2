/* SPDX-License-Identifier: MIT */
/* What the writer and the reader of recordings agree on. docs/recording-format.md describes it. */
#pragma once

#include <jansson.h>

#include "model/source.h"

#define RECORDING_FORMAT "gpuq-recording"
#define RECORDING_VERSION 1
/* Every header that gpuq writes starts with these bytes, and then its version. */
#define RECORDING_MAGIC "{\"format\":\"" RECORDING_FORMAT "\",\"version\":"

/* The key of a table in headers and samples: "gpus", "clients". */
const char *codec_table_key(enum row_kind kind);

static inline bool codec_has_table(const struct segment *segment, enum row_kind kind)
{
	return kind != ROWS_CLIENT || segment->has_clients;
}

/* How FIELD is stored: "microwatts", "text"... These words never change their meaning. */
const char *codec_unit(const struct field *field);

json_t *codec_encode(const struct field *field, const struct value *value);
/* The missing value that is stored as [WORD]. */
struct value codec_reason(const char *word);
/* Returns false if JSON is no value of FIELD. Text is made printable, and kept in TEXTS. */
bool codec_decode(const struct field *field, const json_t *json, struct table *texts,
		  struct value *value);
