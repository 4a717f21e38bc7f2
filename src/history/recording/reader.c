/* SPDX-License-Identifier: MIT */
#include "history/recording/reader.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>

#include "history/damage.h"
#include "history/recording/codec.h"
#include "history/recording/scanner.h"
#include "util/alloc.h"
#include "util/message.h"
#include "util/text.h"
#include "util/utf8.h"

/* How many segments may be interleaved. Past that, the one unused for longest is forgotten. */
#define HEADER_LIMIT 256
#define DAMAGE_REPORT_LIMIT 20

struct reader {
	struct lines *input;
	const char *name;
	bool with_clients;

	uint64_t line_number;
	struct byte_span rest; /* of the last line, still to be read */
	bool recognized; /* as a recording */
	bool refused;
	struct damage damage;
	uint64_t torn_line; /* a line that ends too soon; the next tells whether that is damage */
	json_int_t lacking_id; /* of the header that the last sample could not find; else -1 */

	struct header *headers[HEADER_LIMIT]; /* the latest of each segment, last used first */
	size_t n_headers;
	int64_t n_segments;
	struct map statuses; /* a struct value for each segment's id, after a look ahead */
};

struct reader *reader_open(struct lines *input, const char *name, bool with_clients)
{
	struct reader *reader = xmalloc(sizeof(*reader));

	input->long_start = RECORDING_MAGIC;
	*reader = (struct reader){
		.input = input,
		.name = name,
		.damage = { .file_name = name, .report_limit = DAMAGE_REPORT_LIMIT },
		.with_clients = with_clients,
		.lacking_id = -1,
	};
	return reader;
}

static struct value *status_of(struct reader *reader, const struct header *header)
{
	map_key_number(&reader->statuses, header->segment_id);
	return map_get(&reader->statuses, sizeof(struct value));
}

void reader_find_statuses(struct reader *reader)
{
	static const char key[] = "\"status\"";
	AUTO(lines_free) struct lines ahead = lines_fork(reader->input);
	struct byte_span line;

	while (lines_next(&ahead, &line) > 0) {
		if (!memmem(line.bytes, line.length, key, strlen(key)))
			continue;

		json_auto_t *json = json_loadb(line.bytes, line.length, 0, NULL);
		struct header *header;

		if (json && !header_parse(json, &header)) {
			*status_of(reader, header) = header->status;
			header_free(header);
		}
	}
}

static void report_damage(struct reader *reader, uint64_t line_number, const char *fault)
{
	damage_report(&reader->damage, line_number, " is damaged, and skipped: %s", fault);
}

static void refuse_kind(struct reader *reader)
{
	message("%s: line %" PRIu64 " is not the header of a gpuq recording", reader->name,
		reader->line_number);
	message_once(
		"gpuq reads CSV logs, its table, and recordings as 'gpuq record' writes them, with one object a line; not the output of -f json or -f jsonl");
	reader->refused = true;
}

/* A recorder that is killed, or fills the disk, leaves half a line at the end of its segment. */
static void settle_torn_line(struct reader *reader, bool ends_segment)
{
	if (!reader->torn_line)
		return;
	if (ends_segment)
		message_once("%s: line %" PRIu64
			     " is incomplete, and skipped: the recorder was cut off",
			     reader->name, reader->torn_line);
	else
		report_damage(reader, reader->torn_line, "it ends too soon");
	reader->torn_line = 0;
}

static void move_to_front(struct reader *reader, size_t place)
{
	struct header *header = reader->headers[place];

	for (; place > 0; place--)
		reader->headers[place] = reader->headers[place - 1];
	reader->headers[0] = header;
}

static void forget_header(struct reader *reader, size_t place)
{
	header_free(reader->headers[place]);
	for (reader->n_headers--; place < reader->n_headers; place++)
		reader->headers[place] = reader->headers[place + 1];
}

static void keep_header(struct reader *reader, struct header *header)
{
	size_t place = 0;

	while (place < reader->n_headers &&
	       reader->headers[place]->segment_id != header->segment_id)
		place++;
	if (place < reader->n_headers) {
		header->segment.number = reader->headers[place]->segment.number;
		forget_header(reader, place);
	} else {
		header->segment.number = ++reader->n_segments;
		if (reader->n_headers == HEADER_LIMIT)
			forget_header(reader, HEADER_LIMIT - 1);
	}
	if (header->status.state == VALUE_PENDING && reader->statuses.n_items &&
	    value_ok(status_of(reader, header)))
		header->status = *status_of(reader, header);
	reader->headers[reader->n_headers++] = header;
	move_to_front(reader, reader->n_headers - 1);
}

static void take_header(struct reader *reader, const json_t *json)
{
	const json_int_t version = json_integer_value(json_object_get(json, "version"));
	struct header *header = NULL;

	reader->recognized = true;
	if (version > RECORDING_VERSION) {
		message("%s: line %" PRIu64 " starts a recording of version %" JSON_INTEGER_FORMAT
			", and this gpuq reads only up to version %d; a newer gpuq is needed",
			reader->name, reader->line_number, version, RECORDING_VERSION);
		reader->refused = true;
		return;
	}

	const char *fault = version < 1 ? "the header has no version" : header_parse(json, &header);
	if (fault)
		report_damage(reader, reader->line_number, fault);
	else
		keep_header(reader, header);
}

/* The place of the header that has ID; n_headers if none has. */
static size_t header_place(const struct reader *reader, json_int_t id)
{
	size_t place = 0;

	while (place < reader->n_headers && reader->headers[place]->id != id)
		place++;
	return place;
}

static const struct header *find_header(struct reader *reader, json_int_t id)
{
	const size_t place = header_place(reader, id);

	if (place < reader->n_headers) {
		move_to_front(reader, place);
		reader->lacking_id = -1;
		return reader->headers[0];
	}
	if (reader->lacking_id != id)
		report_damage(reader, reader->line_number,
			      "its header is missing, as for the lines that follow it");
	else
		reader->damage.n_lines++;
	reader->lacking_id = id;
	return NULL;
}

static bool take_sample(struct reader *reader, const json_t *json, struct sample *sample,
			struct segment *segment)
{
	const json_t *id = json_object_get(json, "header");
	const bool is_sample = json_is_integer(id) && json_integer_value(id) >= 0;

	if (!is_sample) {
		if (reader->recognized)
			report_damage(reader, reader->line_number,
				      "it is neither a header nor a sample");
		else
			refuse_kind(reader);
		return false;
	}
	reader->recognized = true;

	const struct header *header = find_header(reader, json_integer_value(id));
	if (!header)
		return false;

	const char *fault = header_read_sample(header, json, reader->with_clients, sample);
	if (fault)
		report_damage(reader, reader->line_number, fault);
	*segment = header->segment;
	return !fault;
}

static bool scan_line(struct reader *reader, struct byte_span line, struct sample *sample,
		      struct segment *segment)
{
	const json_int_t id = scan_header_id(line);
	const size_t place = header_place(reader, id);

	if (place == reader->n_headers ||
	    !scan_sample(reader->headers[place], line, reader->with_clients, sample))
		return false;
	settle_torn_line(reader, false);
	*segment = find_header(reader, id)->segment;
	return true;
}

/* Whether LINE starts as a header does, as far as it goes. */
static bool starts_like_header(struct byte_span line)
{
	return memcmp(line.bytes, RECORDING_MAGIC, MIN(line.length, strlen(RECORDING_MAGIC))) == 0;
}

static bool is_torn(struct byte_span line, const json_error_t *error)
{
	const enum json_error_code code = json_error_code(error);

	if (line.bytes[0] != '{' || code == json_error_end_of_input_expected)
		return false;
	/* Half a word or half a character is another error, at most three bytes from the end. */
	return code == json_error_premature_end_of_input ||
	       ((size_t)error->position + 3 >= line.length && line.bytes[line.length - 1] != '}');
}

static void take_bad_json(struct reader *reader, struct byte_span line, const json_error_t *error)
{
	const bool of_header = starts_like_header(line);

	settle_torn_line(reader, of_header);
	if (!reader->recognized && !of_header)
		refuse_kind(reader);
	else if (is_torn(line, error))
		reader->torn_line = reader->line_number;
	else
		report_damage(reader, reader->line_number, error->text);
	reader->recognized |= of_header && line.length >= strlen(RECORDING_MAGIC);
}

/*
 * Cuts LINE before a header that follows on the same line, which is read next. Nothing ends a
 * recorder's last line when the shell does the appending.
 */
static bool split_at_header(struct reader *reader, struct byte_span *line)
{
	const char *header =
		memmem(line->bytes + 1, line->length - 1, RECORDING_MAGIC, strlen(RECORDING_MAGIC));

	if (!header)
		return false;
	reader->rest = (struct byte_span){ header, line->length - (size_t)(header - line->bytes) };
	line->length -= reader->rest.length;
	return true;
}

/* Returns whether LINE was a sample. */
static bool take_line(struct reader *reader, struct byte_span line, struct sample *sample,
		      struct segment *segment)
{
	json_error_t error;
	json_auto_t *json = json_loadb(line.bytes, line.length, 0, &error);

	if (!json && split_at_header(reader, &line))
		json = json_loadb(line.bytes, line.length, 0, &error);
	if (!json) {
		take_bad_json(reader, line, &error);
		return false;
	}

	const char *format = json_string_value(json_object_get(json, "format"));
	const bool is_header = format && text_equal(format, RECORDING_FORMAT);
	settle_torn_line(reader, is_header);
	if (!is_header)
		return take_sample(reader, json, sample, segment);
	take_header(reader, json);
	return false;
}

/* Takes off what an editor may have added. */
static void trim(struct byte_span *line)
{
	const size_t mark = strlen(UTF8_BYTE_ORDER_MARK);

	if (line->length >= mark && memcmp(line->bytes, UTF8_BYTE_ORDER_MARK, mark) == 0)
		*line = (struct byte_span){ line->bytes + mark, line->length - mark };
	while (line->length > 0 && isspace((unsigned char)line->bytes[line->length - 1]))
		line->length--;
}

static bool read_line(struct reader *reader, struct byte_span *line)
{
	const int result = lines_next(reader->input, line);

	reader->line_number++;
	if (result > 0) {
		trim(line);
		return true;
	}
	if (result == -E2BIG)
		message("%s: line %" PRIu64 " is longer than the limit of 16 MiB", reader->name,
			reader->line_number);
	else if (result < 0 && result != -EINTR)
		message("cannot read %s: %s", reader->name, strerror(-result));
	reader->refused = result < 0 && result != -EINTR;
	settle_torn_line(reader, true);
	return false;
}

bool reader_next(struct reader *reader, struct sample *sample, struct segment *segment)
{
	while (!reader->refused) {
		struct byte_span line = reader->rest;

		reader->rest.length = 0;
		if (line.length == 0 && !read_line(reader, &line))
			break;
		if (line.length > 0 && (scan_line(reader, line, sample, segment) ||
					take_line(reader, line, sample, segment)))
			return true;
	}
	return false;
}

enum status reader_close(struct reader *reader)
{
	const bool failed = reader->refused || reader->damage.n_lines > 0;

	damage_report_rest(&reader->damage, "more lines are damaged, and skipped");
	for (size_t place = 0; place < reader->n_headers; place++)
		header_free(reader->headers[place]);
	map_free(&reader->statuses);
	free(reader);
	return failed ? STATUS_IO : STATUS_OK;
}
