/* SPDX-License-Identifier: MIT */
#include "history/history.h"

#include <string.h>

#include "history/interval.h"
#include "history/sequence.h"
#include "select/device-filter.h"
#include "util/alloc.h"
#include "util/clock.h"
#include "util/date.h"
#include "util/message.h"
#include "util/signals.h"

/* A busy machine, or a slow GPU, delays a sample by this much without anything being amiss. */
#define SHORTEST_GAP (500 * MILLISECOND)

struct history {
	struct source source;
	struct history_request request;
	struct time_limit since;
	struct time_limit until;
	struct device_filter *filter;
	struct interval_guess *interval_guess; /* NULL if intervals do not matter */
	enum status status;

	struct sequence *sequence;
	struct sample *sample;

	/* For saying why there was less to show than was asked for. */
	int64_t earliest;
	int64_t latest;
	bool any_in_limits;
	bool any_with_clients;
	enum value_state unseen_clients; /* why some samples may lack some */
	struct field_set fields;
	struct table first_gpus;
};

bool history_is_gap(int64_t step, int64_t interval)
{
	return step < 0 || step > MAX(interval + interval / 2, SHORTEST_GAP);
}

bool history_is_too_brief(int64_t step, const struct segment *segment)
{
	return segment->wraps_command && step < MIN(segment->interval / 2, 50 * MILLISECOND);
}

/* Whether the sample has the times that the options go by. A CSV log may have none. */
static bool has_needed_times(struct history *history)
{
	const struct history_request *request = &history->request;
	const bool needs_date = (request->since && !history->since.elapsed) ||
				(request->until && !history->until.elapsed);
	const struct table *gpus = &history->sample->gpus;

	if (!(request->since || request->until || request->needs_times) || gpus->n_rows == 0 ||
	    value_ok(&table_row(gpus, 0)[needs_date ? SAMPLE_TIME : SAMPLE_ELAPSED]))
		return true;
	message_once(
		"%s: rows without a time are skipped, since --since, --until and --every need one",
		request->files[history->source.segment.file]);
	history->status = STATUS_IO;
	return false;
}

/* The GPUs that a log of processes names would pass for ones that gave no readings. */
static bool has_asked_rows(const struct history *history)
{
	const struct segment *segment = &history->source.segment;

	if (history->request.clients || !segment->has_clients ||
	    field_set_next(&segment->fields, GPU_UTIL) < FIELD_SET_LIMIT)
		return true;
	message_once("%s has only processes, which --clients shows",
		     history->request.files[segment->file]);
	return false;
}

/* The default columns tell GPUs apart by their index alone. */
static void suggest_key(const struct history *history)
{
	const struct history_request *request = &history->request;
	const struct table *gpus = &history->sample->gpus;

	if (!request->suggests_key || gpus->n_rows < 2 || value_ok(&table_row(gpus, 0)[GPU_INDEX]))
		return;

	const struct value *row = table_row(gpus, 0);
	if (value_ok(&row[GPU_PCI]) || value_ok(&row[GPU_UUID]))
		message_once("the log has no index; '-o +%s' shows which GPU a row is of",
			     value_ok(&row[GPU_PCI]) ? "pci" : "uuid");
}

/* How long after LIMIT the STAMP is, to the millisecond as it is printed; 0 if it is not given. */
static int64_t time_limit_compare(const struct time_limit *limit, const struct stamp *stamp)
{
	if (!limit->given)
		return 0;
	if (limit->elapsed)
		return (stamp->elapsed + MILLISECOND / 2) / MILLISECOND - limit->time / MILLISECOND;
	return stamp->time / MILLISECOND - limit->time / MILLISECOND;
}

static bool is_in_limits(struct history *history)
{
	const struct stamp *stamp = &history->sample->gpus.stamp;

	history->earliest = MIN(history->earliest, stamp->time);
	history->latest = MAX(history->latest, stamp->time);
	if (time_limit_compare(&history->since, stamp) < 0 ||
	    time_limit_compare(&history->until, stamp) > 0)
		return false;
	history->any_in_limits = true;
	history->any_with_clients |= history->source.segment.has_clients;
	field_set_merge(&history->fields, &history->source.segment.fields);
	return true;
}

/* Returns whether any GPU is left. */
static bool choose_devices(struct history *history)
{
	struct sample *sample = history->sample;

	if (!history->filter)
		return true;
	if (history->first_gpus.n_rows == 0)
		for (size_t place = 0; place < sample->gpus.n_rows; place++)
			table_copy_row(&history->first_gpus, table_row(&sample->gpus, place));
	for (enum row_kind kind = 0; kind < ROW_KIND_COUNT; kind++)
		device_filter_keep(history->filter, &sample->tables[kind]);
	return sample->gpus.n_rows > 0;
}

/* As in a live command, a partition has a row only if it, or --partitions, is asked for. */
static void drop_partitions(struct table *gpus)
{
	const size_t row_size = gpus->schema->n_fields * sizeof(struct value);
	size_t kept = 0;

	for (size_t place = 0; place < gpus->n_rows; place++) {
		const struct value *row = table_row(gpus, place);
		const struct value *before = table_row(gpus, kept ? kept - 1 : 0);

		if (kept > 0 && value_ok(&row[GPU_PARTITION]) &&
		    !value_ok(&before[GPU_PARTITION]) &&
		    value_same_number(&row[GPU_INDEX], &before[GPU_INDEX]))
			continue;
		if (kept != place)
			memcpy(table_row(gpus, kept), row, row_size);
		kept++;
	}
	gpus->n_rows = kept;
}

/* The recorder said so once, perhaps to cron; whoever reads the clients must know it too. */
static void note_unseen_clients(struct history *history)
{
	const struct table *gpus = &history->sample->gpus;

	for (size_t place = 0; history->request.clients && place < gpus->n_rows; place++) {
		const enum value_state count = table_row(gpus, place)[GPU_CLIENTS].state;

		if (count == VALUE_DENIED || count == VALUE_TIMEOUT)
			history->unseen_clients = count;
	}
}

static bool read_chosen_sample(struct history *history)
{
	while ((history->sample = sequence_next(history->sequence, &history->source.segment))) {
		if (!has_asked_rows(history) || !has_needed_times(history) ||
		    !is_in_limits(history) || !choose_devices(history))
			continue;
		suggest_key(history);
		note_unseen_clients(history);
		if (!history->request.partitions)
			drop_partitions(&history->sample->gpus);
		return true;
	}
	return false;
}

static struct sample *next_sample(struct source *source)
{
	struct history *history = (struct history *)source;
	struct interval_guess *interval_guess = history->interval_guess;
	struct segment *segment = &history->source.segment;

	if (!interval_guess)
		return read_chosen_sample(history) ? history->sample : NULL;
	for (;;) {
		struct sample *released = interval_guess_release(interval_guess, false, segment);

		if (released)
			return released;
		if (!read_chosen_sample(history))
			return interval_guess_release(interval_guess, true, segment);
		if (!interval_guess_hold(interval_guess, history->sample, segment))
			return history->sample;
	}
}

void history_find_statuses(struct source *source, bool of_pipes)
{
	struct history_request *request = &((struct history *)source)->request;

	request->finds_statuses = true;
	request->spools_pipes = of_pipes;
}

int64_t history_segment_as_named(const struct source *source, int64_t number)
{
	return sequence_segment_as_named(((const struct history *)source)->sequence, number);
}

const struct field_set *history_fields(const struct source *source)
{
	return &((const struct history *)source)->fields;
}

/* Says why the history gave less than was asked for, if it did. */
static enum status explain(const struct history *history)
{
	const struct history_request *request = &history->request;
	char earliest[TIMESTAMP_SIZE], latest[TIMESTAMP_SIZE];

	if (history->earliest > history->latest)
		return STATUS_OK;
	if (!history->any_in_limits) {
		message("no sample is in the asked time; they run from %s to %s",
			clock_format(earliest, history->earliest, true),
			clock_format(latest, history->latest, true));
		return STATUS_OK;
	}
	if (history->filter && !device_filter_verify(history->filter, &history->first_gpus))
		return STATUS_NO_GPU;
	if (request->clients && !history->any_with_clients && !request->clients_optional) {
		message("no clients were recorded; 'gpuq record --clients' records them");
		return STATUS_IO;
	}
	if (history->unseen_clients)
		message("clients may be missing: the recorder could not inspect every process (%s)",
			value_state_name(history->unseen_clients));
	return STATUS_OK;
}

static enum status close_history(struct source *source)
{
	struct history *history = (struct history *)source;
	const bool read_all = sequence_has_ended(history->sequence) && !signals_stopping();

	history->status = status_worst(history->status, sequence_close(history->sequence));

	const enum status status =
		status_worst(history->status, read_all ? explain(history) : STATUS_OK);
	if (history->interval_guess)
		interval_guess_free(history->interval_guess);
	device_filter_free(history->filter);
	table_free(&history->first_gpus);
	free(history);
	return status;
}

struct source *history_source_open(const struct history_request *request)
{
	struct history *history = xcalloc(1, sizeof(*history));
	const int64_t now = clock_wall();

	history->source = (struct source){ .next = next_sample, .close = close_history };
	history->request = *request;
	history->since = time_limit_require("--since", request->since, now);
	history->until = time_limit_require("--until", request->until, now);
	if (request->since && request->until && history->since.elapsed == history->until.elapsed &&
	    history->since.time > history->until.time)
		die(STATUS_USAGE, "--since '%s' is later than --until '%s'", request->since,
		    request->until);
	if (request->devices)
		history->filter = device_filter_parse(request->devices);
	if (history->filter && device_filter_wants_own(history->filter))
		die(STATUS_USAGE,
		    "a file does not say which GPUs are 'mine'; choose by index or UUID, or record with -d mine");
	if (request->needs_intervals)
		history->interval_guess = interval_guess_new();
	history->sequence = sequence_open(&history->request);
	history->first_gpus.schema = gpu_schema();
	history->earliest = INT64_MAX;
	return &history->source;
}
