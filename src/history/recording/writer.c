/* SPDX-License-Identifier: MIT */
#include "history/recording/writer.h"

#include <sys/random.h>

#include "history/recording/codec.h"
#include "sink/append.h"
#include "sink/sink.h"
#include "sink/target.h"
#include "util/alloc.h"
#include "util/clock.h"
#include "util/message.h"
#include "util/text.h"

/* Repeating the header bounds what a damaged one costs, and makes the tail of a file readable. */
#define SAMPLES_PER_HEADER 1000

/* How the rows of one table are divided between the header and the sample lines. */
struct column_split {
	struct field_set fields;
	struct field_set constants;
	struct field_set columns;
	struct field_set unsupported; /* each becomes a column once a row supports it */
	struct table described; /* the rows whose constants the header gives */
};

struct encoder {
	struct segment segment;
	json_int_t segment_id;
	json_int_t header_id;
	int64_t ended; /* as the header says */
	unsigned int samples_left; /* before the header is repeated */
	struct buffer header;
	struct column_split splits[ROW_KIND_COUNT];
};

static void add_cheap_fields(struct field_set *fields, const struct schema *schema)
{
	for (size_t id = schema_first_own(schema); id < schema->n_fields; id++)
		if (!(schema->fields[id].flags & (COSTLY | INTERNAL)))
			field_set_add(fields, id);
}

void encoder_default_fields(struct field_set *fields)
{
	add_cheap_fields(fields, gpu_schema());
}

void encoder_client_fields(struct field_set *fields)
{
	add_cheap_fields(fields, client_schema());
	field_set_add(fields, GPU_INDEX);
	field_set_add(fields, GPU_PARTITION);
}

static bool seldom_changes(const struct field *field, size_t id)
{
	if (field->flags & CONSTANT || field->role == ROLE_KEY)
		return true;
	return id >= GPU_FIELD_COUNT && field->role == ROLE_LABEL && field->type != TYPE_SET;
}

static void split_init(struct column_split *split, const struct schema *schema)
{
	split->described.schema = schema;
	FIELD_SET_FOREACH(id, &split->fields) {
		const bool constant = seldom_changes(&schema->fields[id], id);

		field_set_add(constant ? &split->constants : &split->unsupported, id);
	}
}

/* Tells this recorder's lines from those of others in the same file. Exact in a double too. */
static json_int_t random_id(void)
{
	uint64_t bits;

	if (getrandom(&bits, sizeof(bits), GRND_NONBLOCK) != sizeof(bits))
		bits = (uint64_t)clock_wall() ^ (uint64_t)getpid() << 18;
	return (json_int_t)(bits & ((UINT64_C(1) << 40) - 1));
}

struct encoder *encoder_new(const struct segment *segment)
{
	struct encoder *encoder = xcalloc(1, sizeof(*encoder));

	encoder->segment = *segment;
	encoder->segment_id = encoder->header_id = random_id();
	encoder->splits[ROWS_GPU].fields = segment->fields;
	for (size_t id = 0; id < SAMPLE_FIELD_COUNT; id++)
		field_set_remove(&encoder->splits[ROWS_GPU].fields, id);
	encoder_client_fields(&encoder->splits[ROWS_CLIENT].fields);
	for (enum row_kind kind = 0; kind < ROW_KIND_COUNT; kind++)
		split_init(&encoder->splits[kind], row_schema(kind));
	return encoder;
}

void encoder_free(struct encoder *encoder)
{
	for (enum row_kind kind = 0; kind < ROW_KIND_COUNT; kind++)
		table_free(&encoder->splits[kind].described);
	buffer_free(&encoder->header);
	free(encoder);
}

static bool same_value(const struct field *field, const struct value *a, const struct value *b)
{
	if (!value_ok(a) || !value_ok(b))
		return a->state == b->state;
	return field_is_text(field) ? text_equal(a->text, b->text) : a->number == b->number;
}

static bool same_constants(const struct column_split *split, const struct table *table)
{
	if (table->n_rows != split->described.n_rows)
		return false;
	FIELD_SET_FOREACH(id, &split->constants) {
		for (size_t row = 0; row < table->n_rows; row++)
			if (!same_value(&table->schema->fields[id], &table_row(table, row)[id],
					&table_row(&split->described, row)[id]))
				return false;
	}
	return true;
}

static bool any_supports(const struct table *table, size_t id)
{
	for (size_t row = 0; row < table->n_rows; row++)
		if (table_row(table, row)[id].state != VALUE_UNSUPPORTED)
			return true;
	return false;
}

/* Makes SPLIT fit TABLE. Returns whether SPLIT had to change. */
static bool fit_split(struct column_split *split, const struct table *table)
{
	bool changed = !same_constants(split, table);

	if (changed) {
		table_reset(&split->described, &table->stamp);
		for (size_t row = 0; row < table->n_rows; row++)
			table_copy_row(&split->described, table_row(table, row));
	}
	FIELD_SET_FOREACH(id, &split->unsupported) {
		if (!any_supports(table, id))
			continue;
		field_set_remove(&split->unsupported, id);
		field_set_add(&split->columns, id);
		changed = true;
	}
	return changed;
}

/* Given clean text, jansson fails only for want of memory. */
static void must(int result)
{
	if (result < 0)
		die(STATUS_IO, "out of memory");
}

static void put(json_t *object, const char *key, json_t *value)
{
	must(json_object_set_new_nocheck(object, key, value));
}

static void append(json_t *array, json_t *value)
{
	must(json_array_append_new(array, value));
}

static int add_to_buffer(const char *bytes, size_t length, void *buffer)
{
	buffer_add(buffer, bytes, length);
	return 0;
}

static void add_line(struct buffer *out, json_t *json)
{
	must(json_dump_callback(json, add_to_buffer, out, JSON_COMPACT));
	buffer_add_char(out, '\n');
	json_decref(json);
}

static json_t *describe_row(const struct column_split *split, const struct value *row)
{
	const struct field *fields = split->described.schema->fields;
	json_t *object = json_object();

	FIELD_SET_FOREACH(id, &split->constants) {
		if (row[id].state != VALUE_UNSUPPORTED)
			put(object, fields[id].name, codec_encode(&fields[id], &row[id]));
	}
	return object;
}

static json_t *describe_table(const struct column_split *split)
{
	const struct field *fields = split->described.schema->fields;
	json_t *units = json_object(), *columns = json_array(), *rows = json_array();

	FIELD_SET_FOREACH(id, &split->fields) {
		put(units, fields[id].name, json_string(codec_unit(&fields[id])));
		if (field_set_has(&split->columns, id))
			append(columns, json_string(fields[id].name));
	}
	for (size_t row = 0; row < split->described.n_rows; row++)
		append(rows, describe_row(split, table_row(&split->described, row)));
	return json_pack("{s:o,s:o,s:o}", "fields", units, "columns", columns, "rows", rows);
}

static void put_text(json_t *object, const char *key, const char *text)
{
	if (text)
		put(object, key, json_string(text));
}

static void describe_run(json_t *header, const struct sample *sample)
{
	const struct timeline *timeline = &sample->timeline;

	put_text(header, "label", sample_text(sample, SAMPLE_LABEL));
	put_text(header, "cmd", sample_text(sample, SAMPLE_CMD));
	if (timeline->started)
		put(header, "started", json_integer(timeline->started));
	if (!timeline->ended || !sample->gpus.n_rows)
		return;
	put(header, "ended", json_integer(timeline->ended));
	put(header, "status", json_integer(table_row(&sample->gpus, 0)[SAMPLE_CMD_STATUS].number));
}

static void make_header(struct encoder *encoder, const struct sample *sample)
{
	const char *host = sample->gpus.stamp.host;
	const struct segment *segment = &encoder->segment;
	json_t *header = json_pack("{s:s,s:i,s:I,s:I,s:s?,s:I}", "format", RECORDING_FORMAT,
				   "version", RECORDING_VERSION, "id", encoder->header_id,
				   "segment", encoder->segment_id, "host", host, "interval",
				   (json_int_t)segment->interval);

	if (segment->wraps_command)
		put(header, "command", json_true());
	describe_run(header, sample);
	encoder->ended = sample->timeline.ended;
	for (enum row_kind kind = 0; kind < ROW_KIND_COUNT; kind++)
		if (codec_has_table(segment, kind))
			put(header, codec_table_key(kind), describe_table(&encoder->splits[kind]));
	buffer_truncate(&encoder->header, 0);
	add_line(&encoder->header, header);
}

static json_t *encode_rows(const struct column_split *split, const struct table *table)
{
	json_t *rows = json_array();

	for (size_t place = 0; place < table->n_rows; place++) {
		const struct value *row = table_row(table, place);
		json_t *values = json_array();

		FIELD_SET_FOREACH(id, &split->columns)
			append(values, codec_encode(&table->schema->fields[id], &row[id]));
		append(rows, values);
	}
	return rows;
}

static void put_delays(json_t *line, const struct table *gpus)
{
	if (!any_supports(gpus, GPU_DELAY))
		return;

	json_t *delays = json_array();
	for (size_t place = 0; place < gpus->n_rows; place++)
		append(delays,
		       json_integer(value_number_or(&table_row(gpus, place)[GPU_DELAY], 0)));
	put(line, "delays", delays);
}

static void put_phases(json_t *line, const struct sample *sample)
{
	const struct timeline *timeline = &sample->timeline;

	put_text(line, "phase", sample_text(sample, SAMPLE_PHASE));
	if (!timeline->n_marks)
		return;

	json_t *marks = json_array();
	for (size_t i = 0; i < timeline->n_marks; i++)
		append(marks, json_pack("[I,s?]", (json_int_t)timeline->marks[i].elapsed,
					timeline->marks[i].phase));
	put(line, "marks", marks);
}

/* Returns whether SAMPLE must follow a header. */
static bool update_header(struct encoder *encoder, const struct sample *sample)
{
	const bool first = encoder->header.length == 0;
	bool changed = encoder->ended != sample->timeline.ended;

	for (enum row_kind kind = 0; kind < ROW_KIND_COUNT; kind++)
		if (codec_has_table(&encoder->segment, kind))
			changed |= fit_split(&encoder->splits[kind], &sample->tables[kind]);
	if (changed && !first)
		encoder->header_id++;
	if (changed || first)
		make_header(encoder, sample);
	else if (--encoder->samples_left > 0)
		return false;
	encoder->samples_left = SAMPLES_PER_HEADER;
	return true;
}

bool encoder_sample(struct encoder *encoder, const struct sample *sample, struct buffer *out)
{
	const struct stamp *stamp = &sample->gpus.stamp;
	const bool needs_header = update_header(encoder, sample);
	json_t *line = json_object();

	put(line, "header", json_integer(encoder->header_id));
	put(line, "time", json_integer(stamp->time));
	put(line, "elapsed", json_integer(stamp->elapsed));
	put(line, "missed", json_integer(stamp->missed));
	if (stamp->waited)
		put(line, "waited", json_integer(stamp->waited));
	put_delays(line, &sample->gpus);
	for (enum row_kind kind = 0; kind < ROW_KIND_COUNT; kind++)
		if (codec_has_table(&encoder->segment, kind))
			put(line, codec_table_key(kind),
			    encode_rows(&encoder->splits[kind], &sample->tables[kind]));
	put_phases(line, sample);
	add_line(out, line);
	return needs_header;
}

const struct buffer *encoder_header(const struct encoder *encoder)
{
	return &encoder->header;
}

struct writer {
	const char *path;
	struct encoder *encoder;
	struct buffer line;
	struct buffer with_header;
	enum sink_result result;

	struct appender *appender; /* for a regular file */
	struct sink *sink; /* for any other */
	int fd;
};

static bool accepts_recording(void *context, char *head, UNUSED size_t length)
{
	const struct writer *writer = context;
	const char *version = text_after(head, RECORDING_MAGIC);
	const size_t first_line = strcspn(head, "\n");

	/* The very first write may have been cut short. */
	if (first_line > 0 && first_line <= strlen(RECORDING_MAGIC) &&
	    memcmp(head, RECORDING_MAGIC, first_line) == 0)
		return true;
	if (!version)
		message("%s is not a gpuq recording, and was left as it is; name a new file",
			writer->path);
	else if (strtol(version, NULL, 10) > RECORDING_VERSION)
		message("%s is a recording of a newer gpuq, and was left as it is; name a new file",
			writer->path);
	else
		return true;
	return false;
}

static bool open_stream(struct writer *writer)
{
	writer->fd = target_open_stream(writer->path, true);
	if (writer->fd < 0)
		return false;
	writer->sink = sink_open(&(struct sink_spec){ .fd = writer->fd });
	return true;
}

static bool open_file(struct writer *writer, int64_t deadline)
{
	writer->appender = append_open(&(struct append_spec){
		.path = writer->path,
		.deadline = deadline,
		.accepts = accepts_recording,
		.context = writer,
		.repeats_header = true,
	});
	return writer->appender;
}

struct writer *writer_open(const char *path, const struct segment *segment, int64_t deadline)
{
	AUTO(freep) struct writer *writer = xmalloc(sizeof(*writer));

	*writer = (struct writer){ .path = path, .fd = -1 };
	if (target_is_stream(path) ? !open_stream(writer) : !open_file(writer, deadline))
		return NULL;
	writer->encoder = encoder_new(segment);
	return TAKE(writer);
}

bool writer_add(struct writer *writer, const struct sample *sample)
{
	const struct buffer nothing = { .data = (char[]){ "" } };
	const struct buffer *header = encoder_header(writer->encoder);
	const struct buffer *lines = &writer->line;

	if (writer->result != SINK_WRITTEN)
		return false;
	buffer_truncate(&writer->line, 0);
	if (encoder_sample(writer->encoder, sample, &writer->line)) {
		buffer_truncate(&writer->with_header, 0);
		buffer_add(&writer->with_header, header->data, header->length);
		buffer_add(&writer->with_header, lines->data, lines->length);
		lines = &writer->with_header;
		header = &nothing;
	}
	if (writer->sink)
		writer->result = sink_write(writer->sink, &nothing, lines);
	else if (!append_write(writer->appender, header, lines))
		writer->result = SINK_FAILED;
	return writer->result == SINK_WRITTEN;
}

double writer_sample_size(const struct writer *writer)
{
	return (double)writer->line.length +
	       (double)encoder_header(writer->encoder)->length / SAMPLES_PER_HEADER;
}

enum status writer_close(struct writer *writer)
{
	const bool written = append_close(writer->appender) && writer->result != SINK_FAILED;

	if (writer->sink)
		sink_close(writer->sink);
	closep(&writer->fd);
	encoder_free(writer->encoder);
	buffer_free(&writer->line);
	buffer_free(&writer->with_header);
	free(writer);
	return written ? STATUS_OK : STATUS_IO;
}
