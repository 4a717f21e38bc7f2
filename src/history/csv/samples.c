/* SPDX-License-Identifier: MIT */
/* Gathers a log's rows into samples, and each host's samples into segments. */
#include "history/csv/samples.h"

#include "history/csv/log-reader.h"
#include "model/gpu.h"
#include "util/alloc.h"
#include "util/clock.h"
#include "util/map.h"
#include "util/text.h"

#define HOST_LIMIT 16384
#define HOST_NAME_LIMIT 255
#define SAMPLE_ROW_LIMIT 65536
/* nvidia-smi stamps the rows of one round this far apart at most, even on a busy machine. */
#define ROUND_GAP (2 * SECOND)
/* For telling a round's size from the gaps between rows. */
#define ROUND_LIMIT 16
#define ROUND_GUESS_ROWS 128

struct host {
	int64_t segment; /* 0 before the first sample */
	int64_t columns; /* the header that the segment began under */
	int64_t start;
	int64_t n_samples;
	struct stamp last;
	int64_t step; /* to LAST from the sample before */
	int steps_back;
	bool went_forward;
	char name[]; /* "" if the log has none */
};

enum warning {
	WARNED_COARSE = 1 << 0,
	WARNED_REVERSED = 1 << 1,
};

struct csvlog {
	struct log_reader reader;
	/* The reader's row is the next sample's first, and these are its host and moment. */
	bool has_row;
	struct host *host;
	struct stamp stamp;
	int64_t repeats_at; /* when the row's local time comes again; else the stamp's time */
	bool after_header;

	struct map pids; /* of the sample at hand, so that few clients need a search of its rows */
	struct map hosts;
	int64_t n_segments;
	int64_t columns; /* counts headers with new fields */
	size_t round_size; /* where no column tells GPUs apart; 0 until it is known */
	unsigned int warnings;
};

static struct host *find_host(struct csvlog *log, const struct value *value)
{
	const char *name = value_ok(value) ? value->text : "";
	const size_t length = strlen(name);

	if (length > HOST_NAME_LIMIT) {
		log_reader_skip(&log->reader, "its host's name is longer than %d bytes",
				HOST_NAME_LIMIT);
		return NULL;
	}
	map_key_text(&log->hosts, name);

	struct host *host = map_get(&log->hosts, sizeof(*host) + length + 1);

	if (log->hosts.n_items > HOST_LIMIT) {
		log_reader_refuse(&log->reader, "the log has more than the limit of %d hosts",
				  HOST_LIMIT);
		return NULL;
	}
	memcpy(host->name, name, length + 1);
	return host;
}

/*
 * Whether a log that starts in the hour that summer time repeats leaves it without going back. An
 * hourly log never goes back, so it tells nothing.
 */
static bool starts_in_repeat(struct csvlog *log)
{
	struct log_reader ahead;
	int64_t moments[2], last = log->reader.row.date.clock, step = 0;
	int count = 2;

	log_reader_look_ahead(&ahead, &log->reader);
	while (count == 2 && step > -ROUND_GAP && log_reader_next(&ahead) && ahead.row.has_date) {
		count = date_moments(&ahead.row.date, moments);
		step = ahead.row.date.clock - last;
		last = ahead.row.date.clock;
	}
	log_reader_close(&ahead);
	return count == 1 && step > 0 && step < 50 * MINUTE;
}

/* In the hour that summer time repeats, the time is the one that does not go back. */
static bool find_time(struct csvlog *log, int64_t *time)
{
	const struct host *host = log->host;
	int64_t moments[2];
	const int count = date_moments(&log->reader.row.date, moments);
	bool is_second = false;

	if (count == 0) {
		log_reader_skip(&log->reader,
				"this time zone skips that time; set TZ to the log's zone");
		return false;
	}
	if (count == 2 && host->segment) {
		is_second = moments[0] < host->last.time - ROUND_GAP;
	} else if (count == 2) {
		is_second = starts_in_repeat(log);
		if (!is_second)
			log_reader_note(&log->reader,
					"this time zone has that time twice; taking the first");
	}
	*time = moments[is_second];
	log->repeats_at = moments[count - 1];
	return true;
}

/* A log with steps of half an hour or more need not go back in that hour: its rhythm decides. */
static void follow_rhythm(struct csvlog *log)
{
	const struct host *host = log->host;
	const int64_t step = log->stamp.time - host->last.time;
	const int64_t longer = log->repeats_at - host->last.time;

	if (!host->segment || !log->reader.row.has_date || longer == step)
		return;
	if (host->n_samples > 1 ? llabs(longer - host->step) < llabs(step - host->step) : step <= 0)
		log->stamp.time = log->repeats_at;
}

static void advance(struct csvlog *log)
{
	struct log_reader *reader = &log->reader;

	log->after_header = false;
	while ((log->has_row = log_reader_next(reader))) {
		const struct value *values = log_row_values(&reader->row);

		log->after_header |= reader->after_header;
		if (reader->new_columns) {
			log->columns++;
			log->round_size = 0;
		}
		log->stamp = (struct stamp){ .elapsed = -1 };
		log->host = find_host(log, &values[SAMPLE_HOST]);
		if (!log->host || (reader->row.has_date && !find_time(log, &log->stamp.time)))
			continue;
		if (value_ok(&values[SAMPLE_ELAPSED]))
			log->stamp.elapsed = values[SAMPLE_ELAPSED].number;
		if (value_ok(&values[SAMPLE_MISSED]))
			log->stamp.missed = values[SAMPLE_MISSED].number;
		log->stamp.host = *log->host->name ? log->host->name : NULL;
		return;
	}
}

static const enum gpu_field keys[] = { GPU_INDEX, GPU_PCI,    GPU_UUID,	 GPU_SERIAL,
				       GPU_CARD,  GPU_RENDER, GPU_MINOR, GPU_PARTITION };

static bool names_its_gpu(const struct value *row)
{
	for (size_t i = 0; i < ARRAY_SIZE(keys); i++)
		if (value_ok(&row[keys[i]]))
			return true;
	return false;
}

static bool same_value(size_t id, const struct value *a, const struct value *b)
{
	if (!value_ok(&a[id]) || !value_ok(&b[id]))
		return value_ok(&a[id]) == value_ok(&b[id]);
	return field_is_text(&client_schema()->fields[id]) ? text_equal(a[id].text, b[id].text)
							   : a[id].number == b[id].number;
}

/* Whether TABLE has a row for ROW's GPU; in a table of clients, for its process too. */
static bool has_row_for(const struct table *table, const struct value *row)
{
	for (size_t i = 0; i < table->n_rows; i++) {
		const struct value *other = table_row(table, i);
		bool same =
			table->schema->kind != ROWS_CLIENT || same_value(CLIENT_PID, other, row);

		for (size_t key = 0; key < ARRAY_SIZE(keys) && same; key++)
			same = same_value(keys[key], other, row);
		if (same)
			return true;
	}
	return false;
}

/* Whether every SIZE'th of GAPS, and no other, is the wait between two rounds. */
static bool fits_rounds(const int64_t *gaps, size_t n_gaps, size_t size)
{
	int64_t longest_within = 0, shortest_between = INT64_MAX;

	for (size_t i = 0; i < n_gaps; i++) {
		if ((i + 1) % size == 0)
			shortest_between = MIN(shortest_between, gaps[i]);
		else
			longest_within = MAX(longest_within, gaps[i]);
	}
	/* With no wait to compare, only a gap too short for any loop is within a round. */
	if (shortest_between == INT64_MAX)
		return n_gaps + 1 == size && longest_within < 10 * MILLISECOND;
	return longest_within < ROUND_GAP / 8 && 4 * longest_within < shortest_between;
}

/* How many GPUs there are, from the gaps between the rows. */
static size_t guess_round_size(struct csvlog *log)
{
	struct log_reader ahead;
	int64_t gaps[ROUND_GUESS_ROWS], last = log->reader.row.date.clock;
	size_t n_gaps = 0;

	log_reader_look_ahead(&ahead, &log->reader);
	for (bool first = true;
	     n_gaps < ROUND_GUESS_ROWS && log_reader_next(&ahead) && !ahead.new_columns;
	     first = false) {
		if (!first)
			gaps[n_gaps++] = llabs(ahead.row.date.clock - last);
		last = ahead.row.date.clock;
	}
	log_reader_close(&ahead);
	for (size_t size = 2; size <= ROUND_LIMIT; size++) {
		if (fits_rounds(gaps, n_gaps, size)) {
			log_reader_note(&log->reader,
					"no column tells GPUs apart; the times suggest %zu in turn",
					size);
			return size;
		}
	}
	return 1;
}

static bool is_of_clients(const struct csvlog *log)
{
	return log->reader.header->schema->kind == ROWS_CLIENT;
}

/* The most rows that the sample which starts at the reader's row can have. */
static size_t sample_size(struct csvlog *log)
{
	const struct log_row *row = &log->reader.row;

	if (is_of_clients(log) || names_its_gpu(log_row_values(row)))
		return SIZE_MAX;
	if (row->gpu_count > 0)
		return MIN(row->gpu_count, SAMPLE_ROW_LIMIT);
	if (!row->has_date)
		return log->stamp.elapsed >= 0 ? SIZE_MAX : 1;
	if (row->date.has_fraction && !log->reader.header->rows_stamped)
		return SIZE_MAX;
	if (!log->round_size)
		log->round_size = guess_round_size(log);
	return log->round_size;
}

/* Returns whether the sample at hand has had ROW's process before. */
static bool note_pid(struct csvlog *log, const struct value *row)
{
	map_key_number(&log->pids, row[CLIENT_PID].number);

	bool *seen = map_get(&log->pids, sizeof(*seen));
	const bool was_seen = *seen;

	*seen = true;
	return was_seen;
}

/* Whether the reader's row belongs with those in TABLE, the last of which is from LAST. */
static bool continues(struct csvlog *log, const struct table *table, const struct stamp *last)
{
	const struct value *row = log_row_values(&log->reader.row);
	const struct value *index = &table_row(table, table->n_rows - 1)[GPU_INDEX];
	const int64_t gap = log->stamp.time - last->time;

	if (log->stamp.host != last->host || log->stamp.elapsed != last->elapsed ||
	    log->columns != log->host->columns)
		return false;
	if (gap != 0) {
		if (!log->reader.header->rows_stamped || gap < 0 || gap > ROUND_GAP)
			return false;
		/* A round that lost its first rows must not swallow those of the next. */
		if (value_ok(index) && value_ok(&row[GPU_INDEX]) &&
		    row[GPU_INDEX].number < index->number)
			return false;
	}
	if (is_of_clients(log) ? !value_ok(&row[CLIENT_PID]) : !names_its_gpu(row))
		return !log->after_header;
	return (is_of_clients(log) && !note_pid(log, row)) || !has_row_for(table, row);
}

static void warn_once(struct csvlog *log, enum warning warning, const char *text)
{
	if (!(log->warnings & warning))
		log_reader_note(&log->reader, "%s", text);
	log->warnings |= warning;
	log->reader.status = STATUS_IO;
}

/* What a spreadsheet does to a log, after which its durations mean nothing. */
static void check_step(struct csvlog *log, int64_t step)
{
	const struct log_row *row = &log->reader.row;
	struct host *host = log->host;

	if (!row->has_date || log->stamp.elapsed >= 0)
		return;
	/* Writers that share a file overtake each other by a little. */
	host->steps_back += step <= -100 * MILLISECOND;
	host->went_forward |= step > 0;
	if (step == 0 && !row->date.has_fraction)
		warn_once(
			log, WARNED_COARSE,
			"a GPU has this time twice, so durations will be wrong; the times seem to have been saved without their seconds or milliseconds");
	if (host->steps_back >= 2 && !host->went_forward)
		warn_once(
			log, WARNED_REVERSED,
			"the times keep going back, so durations will be wrong; sort the rows oldest first");
}

static bool starts_segment(const struct csvlog *log, int64_t step)
{
	const struct host *host = log->host;

	if (!host->segment || host->columns != log->columns || step < 0)
		return true;
	/* Each run counts from 0, also one that takes a single sample. */
	if (log->stamp.elapsed >= 0)
		return log->stamp.elapsed == 0;
	/* A header alone is no restart: cron repeats it with every sample. */
	return log->after_header && log->reader.row.has_date && host->n_samples > 1 &&
	       step > 2 * host->step && host->step > 0;
}

static struct stamp begin_sample(struct csvlog *log, struct segment *segment)
{
	const struct log_header *header = log->reader.header;
	struct host *host = log->host;
	struct stamp stamp = log->stamp;
	const int64_t step = stamp.elapsed >= 0 ? stamp.elapsed - host->last.elapsed
						: stamp.time - host->last.time;

	if (host->segment)
		check_step(log, step);
	if (starts_segment(log, step)) {
		host->segment = ++log->n_segments;
		host->columns = log->columns;
		host->start = stamp.time;
		host->n_samples = 0;
	}
	if (stamp.elapsed < 0)
		stamp.elapsed = stamp.time - host->start;
	host->n_samples++;
	host->step = step;
	host->last = stamp;

	*segment = (struct segment){ .number = host->segment, .has_clients = is_of_clients(log) };
	FIELD_SET_FOREACH(id, &header->fields)
		if (id >= SAMPLE_FIELD_COUNT && id < GPU_FIELD_COUNT)
			field_set_add(&segment->fields, id);
	return stamp;
}

/* TABLE's schema may be shorter than the row's, since a client's row starts with its GPU's. */
static void add_row(struct table *table, const struct csvlog *log)
{
	struct value *row = table_copy_row(table, log_row_values(&log->reader.row));

	if (log->reader.row.has_date)
		row[SAMPLE_TIME] = row[SAMPLE_TIME_UNIX] =
			value_number(table->stamp.time - table->stamp.time % MILLISECOND);
	if (log->reader.row.has_date || log->stamp.elapsed >= 0)
		row[SAMPLE_ELAPSED] = value_number(table->stamp.elapsed);
}

bool csvlog_next(struct csvlog *log, struct sample *sample, struct segment *segment)
{
	if (!log->has_row)
		advance(log);
	if (!log->has_row)
		return false;

	follow_rhythm(log);

	const size_t size = sample_size(log);
	const struct stamp stamp = begin_sample(log, segment);
	struct table *table = &sample->tables[log->reader.header->schema->kind];
	const size_t limit = segment->has_clients ? SAMPLE_ROW_LIMIT : GPU_LIMIT;
	struct stamp last;

	sample_reset(sample, &stamp);
	map_free(&log->pids);
	if (segment->has_clients)
		note_pid(log, log_row_values(&log->reader.row));
	do {
		if (table->n_rows == limit) {
			log_reader_refuse(&log->reader,
					  "a sample has more than the limit of %zu rows", limit);
			log->has_row = false;
			break;
		}
		add_row(table, log);
		if (segment->has_clients &&
		    !has_row_for(&sample->gpus, log_row_values(&log->reader.row)))
			add_row(&sample->gpus, log);
		last = log->stamp;
		advance(log);
	} while (log->has_row && table->n_rows < size && continues(log, table, &last));
	return true;
}

struct csvlog *csvlog_open(struct lines *input, const char *name)
{
	struct csvlog *log = xcalloc(1, sizeof(*log));

	log_reader_open(&log->reader, input, name);
	return log;
}

enum status csvlog_close(struct csvlog *log)
{
	const enum status status = log_reader_close(&log->reader);

	map_free(&log->hosts);
	map_free(&log->pids);
	free(log);
	return status;
}
