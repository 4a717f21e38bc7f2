/* SPDX-License-Identifier: MIT */
/* Everything after the source: selection, formatter and sink, as the options ask. */
#pragma once

#include "cli/options.h"
#include "model/table.h"
#include "util/buffer.h"
#include "util/status.h"
#include "util/terminal.h"

struct pipeline_spec {
	const struct schema *schema;
	const char *default_fields; /* as -o takes them */
	bool stream; /* more than one sample may come */
	bool to_stderr; /* rather than stdout, unless the options name a file */
	struct buffer *into; /* if not NULL, gets the rows, and nothing is written */
	bool already_grouped; /* the source has applied -g itself */
	bool recorded; /* the rows are from a file, so advice on missing values would not help */
};

/* Whether the options ask for a table, and a person reads it: on a terminal, or under --human. */
bool output_is_for_person(const struct options *options);
/* The same, and no option chooses fields, rows or a format, so a command may lay it out its way. */
bool output_is_free_form(const struct options *options);
/* Whether one table may be emitted in several parts, which changes at most its padding. */
bool output_takes_parts(const struct options *options);
/* The size and abilities of the place that the options send output to. */
struct terminal output_terminal(const struct options *options);

/* Dies on bad usage, before anything is written, or if the output cannot be opened. */
struct pipeline *pipeline_open(const struct options *options, const struct pipeline_spec *spec);
/* The fields that are printed, filtered, sorted or grouped on: all that a source must give. */
const struct field_set *pipeline_needs(const struct pipeline *pipeline);
/* Prints one sample, and may change TABLE. Returns false when the output has ended or failed. */
bool pipeline_emit(struct pipeline *pipeline, struct table *table);
/* Returns STATUS_IO if the output failed, which has been reported. A closed pipe is no failure. */
enum status pipeline_close(struct pipeline *pipeline);
