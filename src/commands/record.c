/* SPDX-License-Identifier: MIT */
#include "cli/source.h"
#include "commands/commands.h"
#include "commands/record-child.h"
#include "commands/record-phases.h"
#include "commands/report-total.h"
#include "format/columns.h"
#include "history/recording/writer.h"
#include "stats/command-usage.h"
#include "stats/summary.h"
#include "util/alloc.h"
#include "util/clock.h"
#include "util/message.h"
#include "util/text.h"

#define RECORD_INTERVAL (100 * MILLISECOND)
#define CMD_LIMIT 4096
#define FIGURES                                                                   \
	"duration,coverage,energy,energy.source,power.mean,power.peak,util.mean," \
	"util.peak,temp.mean,temp.peak,throttled,cmd.mem.peak,others"

/* LIST, as -o takes it, chooses the readings. Which GPU they are from is always recorded. */
static struct field_set recorded_fields(const char *list, bool with_clients)
{
	static const enum gpu_field always[] = { GPU_INDEX,  GPU_PCI,	    GPU_UUID,	GPU_VENDOR,
						 GPU_NAME,   GPU_TYPE,	    GPU_DRIVER, GPU_CARD,
						 GPU_RENDER, GPU_PARTITION, GPU_STATE };
	AUTO(columns_free) struct columns columns = { 0 };
	struct field_set cheap = { 0 };

	encoder_default_fields(&cheap);
	FIELD_SET_FOREACH(id, &cheap)
		columns_add(&columns, id);
	columns_choose(&columns, gpu_schema(), list);
	for (size_t i = 0; i < ARRAY_SIZE(always); i++)
		columns_add(&columns, always[i]);
	/* The count is free with the scan, and its reason tells when the scan was partial. */
	if (with_clients)
		columns_add(&columns, GPU_CLIENTS);
	return columns.fields;
}

static void request_segment(struct sampler_request *request, const struct segment *segment)
{
	field_set_merge(&request->fields, &segment->fields);
	if (segment->has_clients) {
		request->clients = true;
		encoder_client_fields(&request->fields);
	}
}

static struct writer *require_writer(const struct options *options, const struct segment *segment)
{
	struct writer *writer = writer_open(options->operands[0], segment, options->deadline);

	if (!writer)
		die_quietly(STATUS_IO);
	return writer;
}

static void refuse_if(bool given, const char *option, const char *why)
{
	if (given)
		die(STATUS_USAGE, "%s %s", option, why);
}

static void check_plain_usage(const struct options *options)
{
	static const char why[] =
		"applies to the summary of 'record -- CMD', and there is no CMD; 'replay' prints a recording";

	if (options->n_operands == 0)
		die(STATUS_USAGE, "record needs a FILE to write, or -- and a command to run");
	refuse_if(options->format, "--format", why);
	refuse_if(options->no_header, "--no-header", why);
	refuse_if(options->bytes, "--bytes", why);
	refuse_if(options->append, "--append", why);
	refuse_if(options->write, "--write", why);
	refuse_if(options->where, "--where", why);
	refuse_if(options->sort, "--sort", why);
	refuse_if(options->group_by, "--group-by", why);
	refuse_if(options->limit >= 0, "--limit", why);
}

static struct value label_of(const struct options *options, struct buffer *label)
{
	if (options->label)
		add_cut_text(label, options->label, strlen(options->label), NAME_LIMIT);
	return value_optional_text(label->length ? label->data : NULL);
}

/* Whoever starts a recorder by hand sees nothing else, and may not know how fast the file grows. */
static void announce(const struct options *options, const struct writer *writer, int64_t interval)
{
	const double megabytes =
		writer_sample_size(writer) * ((double)DAY / (double)interval) / 1e6;

	if (!isatty(STDERR_FILENO) || text_equal(options->operands[0], "-") || options->count == 1)
		return;
	message("recording to %s every %g s, about %.*f MB a day; Ctrl-C stops it",
		options->operands[0], (double)interval / SECOND, megabytes < 10, megabytes);
}

static enum status record_file(const struct options *options)
{
	check_plain_usage(options);

	struct ticker ticker = live_ticker(options, RECORD_INTERVAL);
	struct sampler_request request = live_request(options, &ticker);
	const struct segment segment = {
		/* The next sample after a single one comes whenever cron says. */
		.interval = options->count == 1 ? options->interval : ticker.interval,
		.fields = recorded_fields(options->fields, options->clients),
		.has_clients = options->clients,
	};

	request_segment(&request, &segment);

	struct source *source = live_source_open(&request, &ticker);
	struct writer *writer = require_writer(options, &segment);
	AUTO(buffer_free) struct buffer text = { 0 };
	const struct value label = label_of(options, &text);

	for (struct sample *sample; (sample = source->next(source));) {
		sample_set(sample, SAMPLE_LABEL, label);
		if (!writer_add(writer, sample))
			break;
		if (ticker.taken == 1)
			announce(options, writer, ticker.interval);
	}
	return status_worst(writer_close(writer), source->close(source));
}

struct command_run {
	struct child child;
	struct ticker ticker;
	struct segment segment;
	struct sampler *sampler;
	struct writer *writer; /* NULL without a FILE */
	struct summary *summary;
	struct phases *phases;
	bool with_usage;
	struct command_usage usage;
	struct value label;
	struct value file;
	struct value cmd;
	int64_t sampled_at; /* the elapsed time of the last sample */
};

static void check_command_usage(const struct options *options)
{
	static const char why[] = "cannot be used with a command, which is followed to its end";

	refuse_if(options->count, "--count", why);
	refuse_if(options->duration, "--duration", why);
	if (options->n_operands > 0 && text_equal(options->operands[0], "-"))
		die(STATUS_USAGE,
		    "standard output is the command's; name a file for the recording");
	if (options->n_operands == 0 && options->clients)
		die(STATUS_USAGE, "--clients adds to a recording; name its FILE before --");
}

/* As a shell would take it, so that the words can be told apart. */
static struct value spell_command(char *const *argv, struct buffer *out)
{
	static const char plain[] =
		"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789%+,-./:=@_";
	AUTO(buffer_free) struct buffer line = { 0 };

	for (; *argv; argv++) {
		const char *quote = **argv && !(*argv)[strspn(*argv, plain)] ? "" : "'";

		buffer_printf(&line, "%s%s", line.length ? " " : "", quote);
		for (const char *c = *argv; *c; c++)
			buffer_add_text(&line, *c == '\'' ? "'\\''" : (char[]){ *c, '\0' });
		buffer_add_text(&line, quote);
	}
	add_cut_text(out, line.data, line.length, CMD_LIMIT);
	return value_text(buffer_text(out));
}

/* The command goes on, and is summed up, even if its recording fails. */
static void add_sample(struct command_run *run, struct sample *sample, bool at_mark)
{
	struct child *child = &run->child;
	struct timeline *timeline = &sample->timeline;
	const bool has_ended = child_has_ended(child);

	timeline->started = MAX(child->started_at - run->ticker.start, 1);
	timeline->ended =
		has_ended ? MAX(child->ended_at - run->ticker.start, timeline->started) : 0;
	timeline->n_marks = 0;
	phases_describe(run->phases, sample, at_mark);
	sample_set(sample, SAMPLE_LABEL, run->label);
	sample_set(sample, SAMPLE_FILE, run->file);
	sample_set(sample, SAMPLE_CMD, run->cmd);
	sample_set(sample, SAMPLE_CMD_STATUS,
		   has_ended ? value_number(child_status(child)) : value_missing(VALUE_PENDING));
	if (run->with_usage)
		command_usage_fill(&run->usage, sample);
	run->sampled_at = sample->gpus.stamp.elapsed;
	if (run->writer)
		writer_add(run->writer, sample);
	summary_add(run->summary, sample, &run->segment);
}

static void take_sample(struct command_run *run, bool at_mark)
{
	add_sample(run, sampler_take(run->sampler, &run->ticker), at_mark);
}

/* With a long interval, one step would blur the phases in it. */
static bool mark_needs_sample(struct command_run *run)
{
	return run->ticker.interval > RECORD_INTERVAL && phases_have_changed(run->phases) &&
	       clock_boot() - run->ticker.start - run->sampled_at >= RECORD_INTERVAL;
}

static void follow_command(struct command_run *run)
{
	while (!child_has_ended(&run->child)) {
		if (ticker_wait(&run->ticker, run->child.wake->fd) == TICKER_DUE)
			take_sample(run, false);
		else if (mark_needs_sample(run))
			take_sample(run, true);
		run->ticker.missed = 0;
	}
	take_sample(run, false);
}

/* The file holds all that the summary is made from, so that report gives the same. */
static void add_summary_inputs(struct command_run *run, const struct field_set *inputs)
{
	for (size_t id = SAMPLE_FIELD_COUNT; id < GPU_FIELD_COUNT; id++) {
		const bool is_usage = id >= GPU_CMD_MEM && id <= GPU_CMD_OTHERS;

		if (is_usage ? run->with_usage
			     : field_set_has(inputs, id) &&
				       !(gpu_schema()->fields[id].flags & INTERNAL))
			field_set_add(&run->segment.fields, id);
	}
}

static void open_sources(struct command_run *run, const struct options *options,
			 struct sampler_request *request)
{
	run->segment = (struct segment){
		.number = 1,
		.interval = run->ticker.interval,
		.has_clients = options->clients,
		.wraps_command = true,
	};
	request->pids = &run->child.pid;
	request->n_pids = 1;
	request->keep_others = true;
	request->clients = run->with_usage = summary_needs(run->summary, &request->fields);
	if (options->n_operands > 0) {
		run->segment.fields = recorded_fields(NULL, options->clients);
		add_summary_inputs(run, &request->fields);
		request_segment(request, &run->segment);
	}
	run->sampler = sampler_open(request);
	if (options->n_operands > 0)
		run->writer = require_writer(options, &run->segment);
}

static struct pipeline *open_summary(const struct options *options, struct summary *summary)
{
	const char *gpu = options->partitions ? "index,partition" : "index";
	AUTO(freep)
	char *defaults =
		xasprintf("%s," FIGURES, summary_is_itemized(summary) ? gpu : options->group_by);
	const struct pipeline_spec spec = {
		.schema = summary_schema(),
		.default_fields = defaults,
		.to_stderr = true,
		.already_grouped = true,
	};
	struct pipeline *pipeline = pipeline_open(options, &spec);

	summary_want(summary, pipeline_needs(pipeline), true);
	return pipeline;
}

static int record_command(const struct options *options)
{
	struct command_run run = { 0 };
	AUTO(buffer_free) struct buffer label = { 0 }, cmd = { 0 }, file = { 0 };

	die_always_with(EXIT_WRAPPER_FAILED);
	check_command_usage(options);
	run.summary = summary_new(options->group_by, false, 0);
	if (summary_is_of_clients(run.summary))
		die(STATUS_USAGE, "to group by '%s', record a FILE with --clients and use 'report'",
		    options->group_by);
	child_prepare(&run.child, options->child);

	struct pipeline *pipeline = open_summary(options, run.summary);
	run.ticker = live_ticker(options, RECORD_INTERVAL);

	struct sampler_request request = live_request(options, &run.ticker);
	open_sources(&run, options, &request);
	run.label = label_of(options, &label);
	run.cmd = spell_command(options->child, &cmd);
	if (options->n_operands > 0)
		text_sanitize(&file, options->operands[0], strlen(options->operands[0]));
	run.file = value_optional_text(file.data);

	struct sample *first = sampler_take(run.sampler, &run.ticker);
	run.phases = phases_open(run.ticker.start,
				 run.ticker.interval > RECORD_INTERVAL ? run.child.wake : NULL);

	const bool runs = child_release(&run.child, phases_path(run.phases));
	add_sample(&run, first, false);
	if (runs)
		follow_command(&run);
	phases_close(run.phases);
	if (runs)
		print_with_total(options, pipeline, summary_finish(run.summary, SIZE_MAX),
				 STDERR_FILENO);
	pipeline_close(pipeline);
	if (run.writer)
		writer_close(run.writer);
	sampler_close(run.sampler);
	command_usage_free(&run.usage);
	summary_free(run.summary);
	return child_finish(&run.child);
}

int record_run(const struct options *options)
{
	return options->child ? record_command(options) : (int)record_file(options);
}
