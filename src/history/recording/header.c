/* SPDX-License-Identifier: MIT */
#include "history/recording/header.h"

#include "history/recording/codec.h"
#include "model/gpu-id.h"
#include "model/gpu.h"
#include "util/alloc.h"
#include "util/message.h"
#include "util/text.h"

#define ROW_LIMIT (64 * GPU_LIMIT)

static bool get_integer(const json_t *object, const char *key, int64_t limit, int64_t *number)
{
	const json_t *json = json_object_get(object, key);

	*number = json_integer_value(json);
	return json_is_integer(json) && *number >= 0 && *number <= limit;
}

static bool is_recordable(const struct schema *schema, size_t id)
{
	if (schema->fields[id].flags & INTERNAL)
		return !schema->parent && id >= GPU_CMD_MEM && id <= GPU_CMD_OTHERS;
	/* Of a parent's row, only what finds that row again is recorded. */
	return id >= schema_first_own(schema) || id == GPU_INDEX || id == GPU_PARTITION;
}

/* Returns a JSON object from name to id, of the fields in UNITS that this release knows. */
static json_t *match_fields(struct recorded_table *recorded, const struct schema *schema,
			    const json_t *units)
{
	json_t *ids = json_object();

	for (size_t id = 0; id < schema->n_fields; id++) {
		const struct field *field = &schema->fields[id];

		if (!is_recordable(schema, id))
			continue;

		const char *unit = json_string_value(json_object_get(units, field->name));
		if (!unit)
			continue;
		if (!text_equal(unit, codec_unit(field))) {
			message_once("ignoring %s, which is recorded in '%s' and not in %s",
				     field->name, unit, codec_unit(field));
			continue;
		}
		field_set_add(&recorded->fields, id);
		json_object_set_new_nocheck(ids, field->name, json_integer((json_int_t)id));
	}
	return ids;
}

static int find_id(const json_t *ids, const char *name)
{
	const json_t *id = json_object_get(ids, name);

	return id ? (int)json_integer_value(id) : -1;
}

static const char *parse_columns(struct recorded_table *recorded, const json_t *columns,
				 const json_t *ids)
{
	recorded->n_columns = json_array_size(columns);
	recorded->columns = xcalloc(recorded->n_columns + 1, sizeof(*recorded->columns));
	for (size_t i = 0; i < recorded->n_columns; i++) {
		const char *name = json_string_value(json_array_get(columns, i));

		if (!name)
			return "a column has no name";
		recorded->columns[i] = find_id(ids, name);
	}
	return NULL;
}

static const char *parse_constants(struct recorded_table *recorded, const struct schema *schema,
				   const json_t *rows, const json_t *ids, struct table *texts)
{
	size_t capacity = 0;

	recorded->n_rows = json_array_size(rows);
	if (recorded->n_rows > ROW_LIMIT)
		return "it describes more than 65536 rows";
	for (size_t row = 0; row < recorded->n_rows; row++) {
		json_t *object = json_array_get(rows, row), *json;
		const char *name;

		if (!json_is_object(object))
			return "a row of the header is not an object";
		json_object_foreach(object, name, json)
		{
			const int id = find_id(ids, name);
			struct value value;

			if (id < 0)
				continue;
			if (!codec_decode(&schema->fields[id], json, texts, &value))
				return "a value is of the wrong type";
			recorded->constants =
				xreserve(recorded->constants, &capacity, recorded->n_constants + 1,
					 sizeof(struct constant));
			recorded->constants[recorded->n_constants++] =
				(struct constant){ .row = row, .id = (size_t)id, .value = value };
		}
	}
	return NULL;
}

static const char *parse_recorded_table(struct recorded_table *recorded,
					const struct schema *schema, const json_t *json,
					struct table *texts)
{
	const json_t *units = json_object_get(json, "fields");
	const json_t *columns = json_object_get(json, "columns");
	const json_t *rows = json_object_get(json, "rows");

	if (!json_is_object(units) || !json_is_array(columns) || !json_is_array(rows))
		return "the header lacks its fields, columns or rows";

	json_auto_t *ids = match_fields(recorded, schema, units);
	return parse_columns(recorded, columns, ids)
		       ?: parse_constants(recorded, schema, rows, ids, texts);
}

static struct value get_text(const json_t *object, const char *key, struct table *texts)
{
	const char *text = json_string_value(json_object_get(object, key));

	return text ? table_text(texts, text) : value_missing(VALUE_UNSUPPORTED);
}

static void fill_run(struct header *header, const json_t *json)
{
	int64_t status;

	header->label = get_text(json, "label", &header->texts);
	header->cmd = get_text(json, "cmd", &header->texts);
	if (get_integer(json, "status", UINT8_MAX, &status))
		header->status = value_number(status);
	else if (value_ok(&header->cmd))
		header->status = value_missing(VALUE_PENDING);
	if (!get_integer(json, "started", LATEST_TIME, &header->started))
		header->started = 0;
	if (!get_integer(json, "ended", LATEST_TIME, &header->ended) ||
	    header->ended < header->started)
		header->ended = 0;
}

static const char *fill_header(struct header *header, const json_t *json)
{
	const char *host = json_string_value(json_object_get(json, "host"));
	int64_t id, segment_id;

	if (!get_integer(json, "id", INT64_MAX, &id) ||
	    !get_integer(json, "segment", INT64_MAX, &segment_id) ||
	    !get_integer(json, "interval", LATEST_TIME, &header->segment.interval))
		return "the header lacks a valid id, segment or interval";
	header->id = id;
	header->segment_id = header->segment.id = segment_id;
	header->host = host ? table_text(&header->texts, host).text : NULL;
	header->segment.has_clients = json_object_get(json, codec_table_key(ROWS_CLIENT)) != NULL;
	header->segment.wraps_command = json_is_true(json_object_get(json, "command"));
	header->segment.is_single = header->segment.interval == 0;
	fill_run(header, json);

	const char *fault = NULL;

	for (enum row_kind kind = 0; kind < ROW_KIND_COUNT && !fault; kind++)
		if (codec_has_table(&header->segment, kind))
			fault = parse_recorded_table(&header->tables[kind], row_schema(kind),
						     json_object_get(json, codec_table_key(kind)),
						     &header->texts);
	header->segment.fields = header->tables[ROWS_GPU].fields;
	return fault;
}

const char *header_parse(const json_t *json, struct header **header)
{
	struct header *parsed = xcalloc(1, sizeof(*parsed));
	const char *fault = fill_header(parsed, json);

	if (fault)
		header_free(parsed);
	else
		*header = parsed;
	return fault;
}

void header_free(struct header *header)
{
	for (enum row_kind kind = 0; kind < ROW_KIND_COUNT; kind++) {
		free(header->tables[kind].columns);
		free(header->tables[kind].constants);
	}
	table_free(&header->texts);
	free(header);
}

struct value *header_add_row(const struct recorded_table *recorded, size_t *next,
			     struct table *table)
{
	const size_t place = table->n_rows;
	struct value *row = table_add_row(table);
	size_t i = *next;

	for (; i < recorded->n_constants && recorded->constants[i].row == place; i++)
		row[recorded->constants[i].id] = recorded->constants[i].value;
	*next = i;
	return row;
}

static const char *read_rows(const struct recorded_table *recorded, const json_t *rows,
			     struct table *table)
{
	const struct field *fields = table->schema->fields;
	size_t next = 0;

	if (!json_is_array(rows) || json_array_size(rows) != recorded->n_rows)
		return "it does not have the rows that its header describes";
	for (size_t place = 0; place < recorded->n_rows; place++) {
		const json_t *values = json_array_get(rows, place);
		struct value *row = header_add_row(recorded, &next, table);

		if (!json_is_array(values) || json_array_size(values) != recorded->n_columns)
			return "a row does not have the columns that its header names";
		for (size_t i = 0; i < recorded->n_columns; i++) {
			const int id = recorded->columns[i];

			if (id >= 0 &&
			    !codec_decode(&fields[id], json_array_get(values, i), table, &row[id]))
				return "a value is of the wrong type";
		}
	}
	return NULL;
}

static const char *join_clients(struct sample *sample)
{
	for (size_t place = 0; place < sample->clients.n_rows; place++) {
		struct value *client = table_row(&sample->clients, place);
		const struct value partition = client[GPU_PARTITION];
		const int gpu = gpu_row_of_client(&sample->gpus, client);

		if (gpu < 0)
			return "a client is on a GPU that the sample does not have";
		memcpy(client, table_row(&sample->gpus, (size_t)gpu),
		       GPU_FIELD_COUNT * sizeof(*client));
		client[GPU_PARTITION] = partition;
	}
	return NULL;
}

void header_set_delay(struct table *gpus, size_t place, int64_t delay)
{
	if (place < gpus->n_rows && delay > 0 && delay <= DAY)
		table_row(gpus, place)[GPU_DELAY] = value_number(delay);
}

const char *header_finish_sample(const struct header *header, struct value phase,
				 struct sample *sample)
{
	sample_set(sample, SAMPLE_PHASE, phase);
	sample_set(sample, SAMPLE_LABEL, header->label);
	sample_set(sample, SAMPLE_CMD, header->cmd);
	sample_set(sample, SAMPLE_CMD_STATUS, header->status);
	sample->timeline.started = header->started;
	sample->timeline.ended = header->ended;
	return join_clients(sample);
}

static const char *read_marks(const json_t *marks, struct sample *sample)
{
	json_int_t last = 0;

	for (size_t i = 0; i < json_array_size(marks); i++) {
		const json_t *mark = json_array_get(marks, i), *time = json_array_get(mark, 0);

		if (!json_is_integer(time) || json_integer_value(time) < last ||
		    json_integer_value(time) > LATEST_TIME)
			return "a mark has no valid time";
		last = json_integer_value(time);
		sample_add_mark(sample, last, json_string_value(json_array_get(mark, 1)));
	}
	return NULL;
}

const char *header_read_sample(const struct header *header, const json_t *json, bool with_clients,
			       struct sample *sample)
{
	struct stamp stamp = { .host = header->host };

	if (!get_integer(json, "time", LATEST_TIME, &stamp.time) ||
	    !get_integer(json, "elapsed", LATEST_TIME, &stamp.elapsed) ||
	    !get_integer(json, "missed", INT32_MAX, &stamp.missed))
		return "it lacks a valid time, elapsed or missed";
	if (!get_integer(json, "waited", DAY, &stamp.waited))
		stamp.waited = 0;
	sample_reset(sample, &stamp);

	const char *fault = NULL;

	for (enum row_kind kind = 0; kind < ROW_KIND_COUNT && !fault; kind++)
		if (codec_has_table(&header->segment, kind) &&
		    (kind != ROWS_CLIENT || with_clients))
			fault = read_rows(&header->tables[kind],
					  json_object_get(json, codec_table_key(kind)),
					  &sample->tables[kind]);

	const json_t *delays = json_object_get(json, "delays");
	for (size_t place = 0; place < json_array_size(delays); place++)
		header_set_delay(&sample->gpus, place,
				 json_integer_value(json_array_get(delays, place)));
	fault = fault ?: read_marks(json_object_get(json, "marks"), sample);
	return fault
		       ?: header_finish_sample(header, get_text(json, "phase", &sample->gpus),
					       sample);
}
