/* SPDX-License-Identifier: MIT */
#include <errno.h>
#include <fcntl.h>

#include "cli/source.h"
#include "commands/commands.h"
#include "events/patterns.h"
#include "events/saved-log.h"
#include "linux/sysroot.h"
#include "live/event-source.h"
#include "select/device-filter.h"
#include "util/alloc.h"
#include "util/clock.h"
#include "util/date.h"
#include "util/message.h"
#include "util/signals.h"

#define DETAILS "kind,code,severity,pid,comm,message"
/* So many rows are printed at once, which bounds the memory that a long log takes. */
#define BATCH_ROWS 1024

struct listing {
	const struct options *options;
	struct pipeline *pipeline;
	struct table table;
	struct event_source *source; /* NULL for files */
	struct device_filter *filter; /* for files */
	struct time_limit since, until;
	int64_t ends_at; /* of --follow, on the wall clock; 0 for never */
	bool follows;
	bool is_one_sample; /* the output needs all the rows together */
	bool has_printed;
	bool has_ended;
	size_t n_untimed;
};

static void print_rows(struct listing *listing)
{
	listing->has_ended |= !pipeline_emit(listing->pipeline, &listing->table);
	listing->has_printed = true;
	table_reset(&listing->table, &listing->table.stamp);
}

/* SIGN is 1 for a lower limit and -1 for an upper. +30s counts from boot. */
static bool is_within(struct listing *listing, const struct time_limit *limit, int sign,
		      const struct event *event)
{
	const int64_t time = limit->elapsed ? event->uptime : event->time;

	if (!limit->given)
		return true;
	listing->n_untimed += time < 0;
	return time >= 0 && sign * (time - limit->time) >= 0;
}

/* A file tells only a GPU's address and driver. */
static struct device_filter *filter_for_files(const char *list)
{
	struct device_filter *filter = device_filter_parse(list);
	AUTO(freep) char *copy = xstrdup(list);
	struct pci_address address;

	for (char *rest = copy, *item; (item = strsep(&rest, ","));) {
		item = text_trim(item);
		if (!pci_address_parse(item, &address) && !patterns_know_driver(item))
			die(STATUS_USAGE,
			    "a saved log tells GPUs only by PCI address or driver, and not by '%s'",
			    item);
	}
	return filter;
}

static bool is_chosen(const struct listing *listing, const struct event *event,
		      const struct value *gpu)
{
	if (!listing->filter)
		return gpu || !listing->options->device;

	const struct value row[GPU_IDENTITY_END] = {
		[GPU_PCI] = value_text(event->device), [GPU_DRIVER] = value_text(event->driver)
	};
	return device_filter_matches(listing->filter, row);
}

static void add_identity(struct table *table, struct value *row, const struct value *gpu)
{
	for (size_t id = SAMPLE_FIELD_COUNT; id < GPU_IDENTITY_END; id++)
		row[id] = value_ok(&gpu[id]) && field_is_text(&table->schema->fields[id])
				  ? table_text(table, gpu[id].text)
				  : gpu[id];
}

static void take_event(void *context, const struct event *event)
{
	struct listing *listing = context;
	struct table *table = &listing->table;
	const struct value *gpu = listing->source ? event_source_gpu(listing->source, event) : NULL;

	if (event->kind == KIND_NO_ROW || !is_chosen(listing, event, gpu) ||
	    !is_within(listing, &listing->since, 1, event) ||
	    !is_within(listing, &listing->until, -1, event))
		return;

	struct value *row = event_add_row(table, event);

	if (listing->source && table->stamp.host)
		row[SAMPLE_HOST] = value_text(table->stamp.host);
	if (gpu)
		add_identity(table, row, gpu);
	if (table->n_rows >= BATCH_ROWS && !listing->is_one_sample)
		print_rows(listing);
}

static bool pause_listing(void *context)
{
	struct listing *listing = context;

	if (listing->table.n_rows && !listing->is_one_sample)
		print_rows(listing);
	return !listing->has_ended && (!listing->ends_at || clock_wall() < listing->ends_at);
}

static enum status read_files(struct listing *listing, const struct event_sink *sink)
{
	const struct options *options = listing->options;
	enum status status = STATUS_OK;

	for (size_t i = 0; i < options->n_operands && !signals_stopping(); i++) {
		const char *path = options->operands[i];
		const bool is_stdin = text_equal(path, "-");
		AUTO(closep)
		int fd = is_stdin ? dup(STDIN_FILENO) : open(path, O_RDONLY | O_CLOEXEC);
		const char *name = is_stdin ? "standard input" : path;

		if (fd < 0)
			message("cannot read %s: %s", name, strerror(errno));
		else if (listing->follows && lseek(fd, 0, SEEK_CUR) >= 0)
			message("%s is read only to its present end; to follow it, pipe 'tail -F' into 'gpuq events --follow -'",
				name);
		status = status_worst(status, fd < 0 ? STATUS_IO : saved_log_read(fd, name, sink));
	}
	return status;
}

static enum status read_machine(struct listing *listing, const struct event_sink *sink)
{
	const struct ticker ticker = { .interval = listing->follows ? SECOND : 0 };
	struct sampler_request request = live_request(listing->options, &ticker);

	FIELD_SET_FOREACH(id, pipeline_needs(listing->pipeline))
		if (id >= SAMPLE_FIELD_COUNT && id < GPU_IDENTITY_END)
			field_set_add(&request.fields, id);
	listing->source = event_source_open(&request);
	return event_source_run(listing->source, sink);
}

static bool needs_all_rows(const struct options *options)
{
	return options->sort || options->group_by || options->limit >= 0 || options->write ||
	       (options->format && text_has_word("json,prometheus", ",", options->format));
}

int events_run(const struct options *options)
{
	const int64_t now = clock_wall();
	const bool follows = options->follow || options->duration;
	struct listing listing = {
		.options = options,
		.table.schema = event_schema(),
		.since = time_limit_require("--since", options->since, now),
		.until = time_limit_require("--until", options->until, now),
		.ends_at = options->duration ? now + options->duration : 0,
		.follows = follows,
		.is_one_sample = !follows && needs_all_rows(options),
	};
	const struct event_sink sink = { take_event, pause_listing, &listing.has_ended, &listing };
	const struct pipeline_spec spec = {
		.schema = event_schema(),
		.default_fields = options->group_by	? "count"
				  : options->n_operands ? "time,uptime,pci," DETAILS
							: "time,index," DETAILS,
		.stream = follows,
		.recorded = options->n_operands,
	};

	if (follows && listing.until.given && !listing.until.elapsed)
		listing.ends_at = MIN(listing.ends_at ?: INT64_MAX, MAX(listing.until.time, 1));
	if (options->n_operands && options->device)
		listing.filter = filter_for_files(options->device);
	listing.pipeline = pipeline_open(options, &spec);
	table_reset(&listing.table, &(struct stamp){ .time = now, .host = sysroot_hostname() });
	signals_catch_stop();

	const enum status status =
		options->n_operands ? read_files(&listing, &sink) : read_machine(&listing, &sink);

	/* With nothing read, a header alone would say that nothing has happened. */
	if (listing.table.n_rows || (!listing.has_printed && !status && !signals_stopping()))
		print_rows(&listing);
	if (listing.n_untimed)
		message("%zu events were left out, since the log does not give the kind of time that --since or --until has; +30s counts from boot",
			listing.n_untimed);
	table_free(&listing.table);
	device_filter_free(listing.filter);
	return status_worst(status, pipeline_close(listing.pipeline));
}
