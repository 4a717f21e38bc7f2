/* SPDX-License-Identifier: MIT */
/* Turns the samples of one segment into the lines of a recording. */
#pragma once

#include "history/history.h"
#include "util/buffer.h"

/* Adds the GPU fields that a recording holds unless others are asked for. */
void encoder_default_fields(struct field_set *fields);
/* Adds the client fields that a recording with clients holds. */
void encoder_client_fields(struct field_set *fields);

struct encoder *encoder_new(const struct segment *segment);
void encoder_free(struct encoder *encoder);

/* Appends SAMPLE's line to OUT. Returns true if it must follow encoder_header()'s. */
bool encoder_sample(struct encoder *encoder, const struct sample *sample, struct buffer *out);
/* The line that describes the last sample. It lasts until the next. */
const struct buffer *encoder_header(const struct encoder *encoder);
