/* SPDX-License-Identifier: MIT */
/*
 * The formats run in the main process, and know nothing but schema, rows and options. columns.c
 * turns -o into columns. cli/pipeline.c then calls a format's defaults() and open() once, and
 * rows() for each sample, which appends whole lines to a buffer. table.c is helped by
 * table-layout.c, and prometheus.c and influx.c by labels.c. missing.c says why values are absent.
 */
#pragma once

#include "format/columns.h"
#include "model/table.h"
#include "util/buffer.h"
#include "util/clock.h"
#include "util/terminal.h"

/* One run's output: what is printed, and how. */
struct printer {
	const struct schema *schema;
	struct columns columns;
	struct field_set groups; /* the fields of -g */
	bool only_groups; /* a row has those and its sums, and none of the schema's own keys */
	bool no_header;
	bool exact_bytes;
	bool stream; /* later samples must line up with this one */
	struct terminal terminal;
	const char *template; /* the text of -f, for template_format */
	void *state; /* the format's own */
};

/* What a line of an existing log says about adding these rows to it. */
enum log_match { LOG_SAME, LOG_OTHER, LOG_UNDECIDED };

/* Only NAME, HELP and ROWS are required. */
struct format {
	const char *name;
	const char *help;

	/* Changes the command's default columns, before -o is applied. */
	void (*defaults)(struct printer *printer);
	/* Sets up the state, and adds to NEEDS the fields that it prints besides the columns. */
	void (*open)(struct printer *printer, struct field_set *needs);
	void (*close)(struct printer *printer);

	void (*rows)(struct printer *printer, const struct table *table, struct buffer *out);
	/* Called once, after the first sample's rows. */
	void (*header)(const struct printer *printer, struct buffer *out);
	/* Gets a log's lines from the top, without their ends. NULL if the format makes no log. */
	enum log_match (*match)(const struct printer *printer, const char *line);
};

extern const struct format table_format, csv_format, json_format, jsonl_format, kv_format,
	prometheus_format, influx_format, template_format;

size_t format_count(void);
const char *format_name(size_t index);
const char *format_help(size_t index);
/* The format of that name, or NULL. */
const struct format *format_find(const char *name);
/* A NAME that holds a { is a template. An unknown name is a usage error. */
const struct format *format_require(const char *name);

static inline const struct field *printer_field(const struct printer *printer, size_t column)
{
	return &printer->schema->fields[printer->columns.ids[column]];
}

/* The text of a value that is not missing: its own, or a number or a UTC date put in SCRATCH. */
#define CELL_SIZE MAX(NUMBER_SIZE, TIMESTAMP_SIZE)
const char *printer_cell(const struct printer *printer, const struct field *field,
			 const struct value *value, char scratch[CELL_SIZE]);
/* Appends a value as the JSON formats print it. */
void format_add_json(struct buffer *out, const struct printer *printer, const struct field *field,
		     const struct value *value);
/* Appends a field's name with _ for each dot. */
void format_add_identifier(struct buffer *out, const char *name);
/* Appends TEXT with a backslash before each character of SPECIAL. */
void format_add_escaped(struct buffer *out, const char *text, const char *special);

/* Whether rows may be added to the log at PATH, which starts with HEAD; if not, says why. */
bool format_accepts_log(const struct format *format, const struct printer *printer,
			const char *path, char *head, size_t length);

/*
 * Whether a log's first line fits the columns, in the formats that know a column by its place.
 * Set PRINTER, add each cell in turn, and ask for the match.
 */
struct first_line {
	const struct printer *printer;
	size_t n_cells;
	size_t n_headings;
	size_t n_values;
};

/* The field that the next cell should be of; NULL past the last. */
const struct field *first_line_field(const struct first_line *line);
void first_line_add(struct first_line *line, const char *cell, bool is_its_heading);
/* The line must be the same header or, under -H, a row that the columns could have printed. */
enum log_match first_line_match(const struct first_line *line);
