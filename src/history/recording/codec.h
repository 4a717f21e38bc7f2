/* SPDX-License-Identifier: MIT */
/* What the writer and the reader of recordings agree on. docs/recording-format.md describes it. */
#pragma once

#include <jansson.h>

#include "model/table.h"

#define RECORDING_FORMAT "gpuq-recording"
#define RECORDING_VERSION 1
/* Every header that gpuq writes starts with these bytes, and then its version. */
#define RECORDING_MAGIC "{\"format\":\"" RECORDING_FORMAT "\",\"version\":"

/* How FIELD is stored: "microwatts", "text"... These words never change their meaning. */
const char *format_unit(const struct field *field);

json_t *format_encode(const struct field *field, const struct value *value);
/* Returns false if JSON is no value of FIELD. Text is made printable, and kept in TEXTS. */
bool format_decode(const struct field *field, const json_t *json, struct table *texts,
		   struct value *value);
