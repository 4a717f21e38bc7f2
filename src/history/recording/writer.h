/* SPDX-License-Identifier: MIT */
/* Adds a segment to a recording, or sends one down a pipe. */
#pragma once

#include "history/history.h"
#include "util/buffer.h"
#include "util/status.h"

/* Turns the samples of one segment into the lines of a recording. */

/* Adds the GPU fields that a recording holds unless others are asked for. */
void encoder_default_fields(struct field_set *fields);
/* Adds the client fields that a recording with clients holds. */
void encoder_client_fields(struct field_set *fields);

struct encoder *encoder_new(const struct segment *segment);
void encoder_free(struct encoder *encoder);

/* Appends SAMPLE's line to OUT. Returns true if it must follow encoder_header()'s. */
bool encoder_sample(struct encoder *encoder, const struct sample *sample, struct buffer *out);
/* The line that describes the last sample, valid until the next sample. */
const struct buffer *encoder_header(const struct encoder *encoder);

/*
 * PATH is "-" for stdout. DEADLINE is the longest wait for the file's lock. Returns NULL if the
 * file cannot be used, or is not a recording, which is reported.
 */
struct writer *writer_open(const char *path, const struct segment *segment, int64_t deadline);
/* Returns false when the output has ended or failed. */
bool writer_add(struct writer *writer, const struct sample *sample);
/* The bytes that a sample like the last one takes, with its share of the headers. */
double writer_sample_size(const struct writer *writer);
/* Returns STATUS_IO if the output failed, which has been reported. A closed pipe is no failure. */
enum status writer_close(struct writer *writer);
