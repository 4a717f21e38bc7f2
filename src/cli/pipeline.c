/* SPDX-License-Identifier: MIT */
#include "cli/pipeline.h"

#include "format/log-columns.h"
#include "format/missing.h"
#include "select/selection.h"
#include "sink/sink.h"
#include "util/alloc.h"
#include "util/message.h"
#include "util/text.h"

struct pipeline {
	const struct format *format;
	struct printer printer;
	struct field_set needs;
	const char *log_path; /* of --append, or NULL */
	struct sink *sink;
	struct buffer *into; /* gets the rows that the sink would, or is NULL */
	enum sink_result result;

	struct selection *selection;
	/* Sort and limit, where they must wait for the groups' own `missing`; else NULL. */
	struct selection *ordering;
	bool missing_before; /* when `missing` is worked out: before the selection, or after it */
	bool missing_after;
	bool advises;

	bool started;
	bool repeats_header;
	size_t lines_shown; /* since the header began, if that is repeated */
	struct buffer header;
	struct buffer rows;
};

static const struct format *choose_format(const struct options *options)
{
	const struct format *format =
		format_require(options->format ?: (options->append ? "csv" : "table"));

	if (options->append && options->write)
		die(STATUS_USAGE, "--append and --write cannot be used together");
	if (format == &template_format && options->fields)
		die(STATUS_USAGE, "a template names its own fields, so it cannot be used with -o");
	if (options->append && !format->match)
		die(STATUS_USAGE,
		    "a file in the %s format holds one sample, so use --write instead of --append",
		    format->name);
	return format;
}

struct terminal output_terminal(const struct options *options)
{
	return terminal_probe(options->append || options->write ? -1 : STDOUT_FILENO);
}

bool output_is_for_person(const struct options *options)
{
	return choose_format(options) == &table_format && output_terminal(options).width;
}

bool output_is_free_form(const struct options *options)
{
	return output_is_for_person(options) && !options->fields && !options->format &&
	       !options->where && !options->sort && !options->group_by && options->limit < 0 &&
	       !options->no_header && !options->append && !options->write;
}

bool output_takes_parts(const struct options *options)
{
	const struct format *format = choose_format(options);

	return !options->sort && options->limit < 0 && !options->write &&
	       !output_is_for_person(options) && format != &json_format &&
	       format != &prometheus_format && format != &influx_format;
}

/* The defaults of a group: when and where, what it is grouped by, and what can be summed. */
static void group_defaults(struct printer *printer, const size_t *groups, size_t n_groups)
{
	AUTO(columns_free) struct columns usual = printer->columns;

	printer->columns = (struct columns){ 0 };
	for (size_t c = 0; c < usual.count; c++)
		if (usual.ids[c] < SAMPLE_FIELD_COUNT)
			columns_add(&printer->columns, usual.ids[c]);
	for (size_t i = 0; i < n_groups; i++)
		columns_add(&printer->columns, groups[i]);
	for (size_t c = 0; c < usual.count; c++)
		if (field_adds_up(&printer->schema->fields[usual.ids[c]]))
			columns_add(&printer->columns, usual.ids[c]);
}

/* A row in a log must say when and where it is from. */
static void log_defaults(struct printer *printer)
{
	AUTO(columns_free) struct columns usual = printer->columns;

	printer->columns = columns_parse(printer->schema, NULL, "time,host");
	for (size_t c = 0; c < usual.count; c++)
		columns_add(&printer->columns, usual.ids[c]);
}

/* The source has checked the names, and may take some that its rows do not have. */
static void note_source_groups(struct printer *printer, const char *group_by)
{
	AUTO(freep) char *copy = xstrdup(group_by);

	for (char *rest = copy, *name; (name = strsep(&rest, ","));) {
		const int id = schema_find(printer->schema, text_trim(name));

		if (id >= 0)
			field_set_add(&printer->groups, id);
		/* Rows by segment are still of one GPU each. */
		printer->only_groups |= id >= 0 && !field_name_matches("segment", text_trim(name));
	}
}

static void choose_columns(struct pipeline *pipeline, const struct options *options,
			   const struct pipeline_spec *spec)
{
	struct printer *printer = &pipeline->printer;
	const size_t *groups;
	const size_t n_groups = selection_groups(pipeline->selection, &groups);

	printer->only_groups = n_groups;
	for (size_t i = 0; i < n_groups; i++)
		field_set_add(&printer->groups, groups[i]);
	if (spec->already_grouped && options->group_by)
		note_source_groups(printer, options->group_by);

	printer->columns = columns_parse(spec->schema, NULL, spec->default_fields);
	if (pipeline->format->defaults)
		pipeline->format->defaults(printer);
	if (pipeline->format == &template_format)
		return;
	if (n_groups)
		group_defaults(printer, groups, n_groups);
	if (options->append)
		log_defaults(printer);
	columns_choose(&printer->columns, spec->schema, options->fields);
}

/* --where sees each row's `missing`; --sort and the output see that of its group. */
static void plan_missing(struct pipeline *pipeline, struct selection_spec wanted)
{
	const struct printer *printer = &pipeline->printer;
	const bool selected = field_set_has(&pipeline->needs, SAMPLE_MISSING);
	const bool printed = field_set_has(&printer->columns.fields, SAMPLE_MISSING);
	const bool regrouped =
		printer->only_groups && !field_set_has(&printer->groups, SAMPLE_MISSING);

	pipeline->missing_before = selected;
	pipeline->missing_after = selected ? regrouped : printed;
	if (!selected || !regrouped || !wanted.sort)
		return;

	pipeline->ordering =
		selection_new(printer->schema, &(struct selection_spec){ .sort = wanted.sort,
									 .limit = wanted.limit });
	wanted.sort = NULL;
	wanted.limit = -1;
	selection_free(pipeline->selection);
	pipeline->selection = selection_new(printer->schema, &wanted);
}

static bool accepts_log(void *context, char *head, size_t length)
{
	const struct pipeline *pipeline = context;

	return format_accepts_log(pipeline->format, &pipeline->printer, pipeline->log_path, head,
				  length);
}

static void free_pipeline(struct pipeline *pipeline)
{
	if (pipeline->format->close)
		pipeline->format->close(&pipeline->printer);
	columns_free(&pipeline->printer.columns);
	selection_free(pipeline->selection);
	selection_free(pipeline->ordering);
	buffer_free(&pipeline->header);
	buffer_free(&pipeline->rows);
	free(pipeline);
}

struct pipeline *pipeline_open(const struct options *options, const struct pipeline_spec *spec)
{
	const int fd = spec->to_stderr ? STDERR_FILENO : STDOUT_FILENO;
	const struct format *format = choose_format(options);
	const struct selection_spec wanted = {
		.where = options->where,
		.group_by = spec->already_grouped ? NULL : options->group_by,
		.sort = options->sort,
		.limit = options->limit,
	};
	struct pipeline *pipeline = xcalloc(1, sizeof(*pipeline));

	pipeline->format = format;
	pipeline->into = spec->into;
	pipeline->log_path = options->append;
	pipeline->printer = (struct printer){
		.schema = spec->schema,
		.template = options->format,
		.no_header = options->no_header,
		.exact_bytes = options->bytes,
		.stream = spec->stream || options->append,
	};
	if (format == &table_format)
		pipeline->printer.terminal =
			terminal_probe(options->append || options->write ? -1 : fd);
	pipeline->repeats_header = pipeline->printer.terminal.height && !options->write;
	pipeline->advises = pipeline->printer.terminal.width && !spec->recorded;

	pipeline->selection = selection_new(spec->schema, &wanted);
	selection_needs(pipeline->selection, &pipeline->needs);
	choose_columns(pipeline, options, spec);
	if (options->append && !text_equal(options->append, "-"))
		columns_keep_to_log(&pipeline->printer.columns, spec->schema, options->append);
	plan_missing(pipeline, wanted);
	field_set_merge(&pipeline->needs, &pipeline->printer.columns.fields);
	if (format->open)
		format->open(&pipeline->printer, &pipeline->needs);

	pipeline->sink = sink_open(&(struct sink_spec){ .fd = fd,
							.append = options->append,
							.write = options->write,
							.deadline = options->deadline,
							.accepts = accepts_log,
							.context = pipeline });
	if (!pipeline->sink) {
		free_pipeline(pipeline);
		die_quietly(STATUS_IO);
	}
	return pipeline;
}

const struct field_set *pipeline_needs(const struct pipeline *pipeline)
{
	return &pipeline->needs;
}

static struct table *select_rows(struct pipeline *pipeline, struct table *table)
{
	if (pipeline->missing_before)
		missing_fill(&pipeline->printer, table, &pipeline->rows);
	table = selection_apply(pipeline->selection, table);
	if (pipeline->missing_after)
		missing_fill(&pipeline->printer, table, &pipeline->rows);
	return pipeline->ordering ? selection_apply(pipeline->ordering, table) : table;
}

/* Puts the header before the rows if they would push its last copy off the screen. */
static void repeat_header(struct pipeline *pipeline)
{
	struct buffer *header = &pipeline->header, *rows = &pipeline->rows;
	const size_t n_lines = text_count_lines(buffer_text(rows));
	const size_t with_header = text_count_lines(buffer_text(header)) + n_lines;

	if (!pipeline->started) {
		pipeline->lines_shown = with_header;
		return;
	}
	pipeline->lines_shown += n_lines;
	if (!n_lines || pipeline->lines_shown < pipeline->printer.terminal.height)
		return;

	AUTO(freep) char *text = xstrdup(rows->data);
	buffer_truncate(rows, 0);
	buffer_printf(rows, "%s%s", buffer_text(header), text);
	pipeline->lines_shown = with_header;
}

bool pipeline_emit(struct pipeline *pipeline, struct table *table)
{
	const struct format *format = pipeline->format;
	struct printer *printer = &pipeline->printer;

	if (pipeline->result != SINK_WRITTEN)
		return false;

	table = select_rows(pipeline, table);
	if (pipeline->into) {
		format->rows(printer, table, pipeline->into);
		return true;
	}
	buffer_truncate(&pipeline->rows, 0);
	format->rows(printer, table, &pipeline->rows);
	if (!pipeline->started && format->header && !printer->no_header)
		format->header(printer, &pipeline->header);
	if (pipeline->repeats_header)
		repeat_header(pipeline);
	pipeline->started = true;

	pipeline->result = sink_write(pipeline->sink, &pipeline->header, &pipeline->rows);
	if (pipeline->advises)
		missing_advise(printer, table);
	return pipeline->result == SINK_WRITTEN;
}

enum status pipeline_close(struct pipeline *pipeline)
{
	const bool written = sink_close(pipeline->sink) && pipeline->result != SINK_FAILED;

	free_pipeline(pipeline);
	return written ? STATUS_OK : STATUS_IO;
}
