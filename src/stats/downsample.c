/* SPDX-License-Identifier: MIT */
#include "stats/downsample.h"

#include "history/sample-time.h"
#include "model/gpu-id.h"
#include "stats/statistic.h"
#include "util/alloc.h"
#include "util/clock.h"
#include "util/map.h"
#include "util/text.h"

/* One GPU or client in a window. */
struct window_series {
	size_t row;
	double weight;
	struct statistic gauges[]; /* for each of the averaged fields */
};

/* The open window of one host. Its windows follow each other from its first sample on. */
struct host_window {
	bool started;
	struct sample_time last;
	size_t file;
	int64_t offset; /* of the last sample, from the start of its window */

	double weight; /* 0 while the window is empty */
	struct table rows; /* as each first came */
	struct map series;
};

struct downsampler {
	struct source source;
	struct source *input;
	int64_t length;
	enum row_kind kind;
	const struct schema *schema;
	struct field_set averaged;
	size_t n_averaged;
	struct field_set others;

	struct gpu_ids ids;
	struct map windows;
	const struct sample *waiting; /* read, and not yet in a window */
	struct sample finished;
};

/* A throttle reason that held for one sample of the window is still shown. */
static struct value join_sets(struct table *table, const char *kept, const char *added)
{
	AUTO(buffer_free) struct buffer united = { 0 };

	if (text_equal(added, "none") || text_equal(kept, added))
		return value_text(kept);
	if (text_equal(kept, "none"))
		return table_text(table, added);
	buffer_add_text(&united, kept);

	AUTO(freep) char *words = xstrdup(added);
	for (char *rest = words, *word; (word = strsep(&rest, "+"));)
		if (!text_has_word(united.data, "+", word))
			buffer_printf(&united, "+%s", word);
	return text_equal(united.data, kept) ? value_text(kept) : table_text(table, united.data);
}

/* Labels and counters keep their first value, which goes with the time of the row. */
static void merge_other(struct table *table, size_t id, struct value *kept,
			const struct value *value)
{
	const struct field *field = &table->schema->fields[id];

	if (!value_ok(value) || field->role == ROLE_COUNTER)
		return;
	if (!value_ok(kept))
		*kept = field_is_text(field) ? table_text(table, value->text) : *value;
	else if (field->type == TYPE_SET)
		*kept = join_sets(table, kept->text, value->text);
	else if (id == GPU_STATE && text_equal(value->text, "active"))
		*kept = value_text("active");
}

/* A client is known by its GPU, its partition and its pid. */
static void add_client_key(const struct downsampler *downsampler, struct map *map,
			   const struct table *gpus, const struct value *client)
{
	const int gpu = gpu_row_of_client(gpus, client);

	map_key_number(map, gpu < 0 ? -1 : (int64_t)downsampler->ids.of_row[gpu]);
	map_key_number(map, gpu < 0 ? value_number_or(&client[GPU_INDEX], -1) : -1);
	map_key_number(map, value_number_or(&client[GPU_PARTITION], -1));
	map_key_number(map, value_number_or(&client[CLIENT_PID], -1));
}

static struct window_series *find_series(const struct downsampler *downsampler,
					 struct host_window *window, const struct sample *sample,
					 size_t place)
{
	const struct value *row = table_row(&sample->tables[downsampler->kind], place);

	if (downsampler->kind == ROWS_CLIENT)
		add_client_key(downsampler, &window->series, &sample->gpus, row);
	else
		map_key_number(&window->series, (int64_t)downsampler->ids.of_row[place]);

	struct window_series *series =
		map_get(&window->series,
			sizeof(*series) + downsampler->n_averaged * sizeof(struct statistic));
	if (series->weight == 0) {
		series->row = window->rows.n_rows;
		table_copy_row(&window->rows, row);
	}
	return series;
}

static void add_rows(const struct downsampler *downsampler, struct host_window *window,
		     const struct sample *sample, int64_t weight)
{
	const struct table *table = &sample->tables[downsampler->kind];

	if (window->weight == 0) {
		window->rows.schema = downsampler->schema;
		table_reset(&window->rows, &table->stamp);
		if (table->stamp.host)
			window->rows.stamp.host = table_text(&window->rows, table->stamp.host).text;
	} else {
		window->rows.stamp.missed += table->stamp.missed;
	}
	window->weight += (double)weight;

	for (size_t place = 0; place < table->n_rows; place++) {
		struct window_series *series = find_series(downsampler, window, sample, place);
		struct value *kept = table_row(&window->rows, series->row);
		const struct value *row = table_row(table, place);
		struct statistic *statistic = series->gauges;

		series->weight += (double)weight;
		FIELD_SET_FOREACH(id, &downsampler->averaged)
			statistic_add(statistic++, &row[id], weight, false);
		FIELD_SET_FOREACH(id, &downsampler->others)
			merge_other(&window->rows, id, &kept[id], &row[id]);
	}
}

static void finish_row(const struct downsampler *downsampler, const struct host_window *window,
		       const struct window_series *series)
{
	const struct stamp *stamp = &window->rows.stamp;
	struct value *row = table_row(&window->rows, series->row);
	const struct value *first = table_row(&window->rows, 0);
	const struct statistic *statistic = series->gauges;

	FIELD_SET_FOREACH(id, &downsampler->averaged) {
		row[id] = statistic_mean(statistic++);
		/* A process used nothing while it was not there; else sums would be too high. */
		if (id >= GPU_FIELD_COUNT && value_ok(&row[id]))
			row[id] = value_rounded((double)row[id].number *
						(series->weight / window->weight));
	}
	if (value_ok(&first[SAMPLE_TIME]))
		row[SAMPLE_TIME] = row[SAMPLE_TIME_UNIX] =
			value_number(stamp->time - stamp->time % MILLISECOND);
	row[SAMPLE_ELAPSED].number = stamp->elapsed;
	row[SAMPLE_MISSED].number = stamp->missed;
}

static struct sample *finish_window(struct downsampler *downsampler, struct host_window *window)
{
	struct table *finished = &downsampler->finished.tables[downsampler->kind];
	const struct table spare = *finished;

	for (size_t i = 0; i < window->series.n_items; i++)
		finish_row(downsampler, window, window->series.items[i]);
	map_free(&window->series);
	window->weight = 0;
	*finished = window->rows;
	window->rows = spare;
	return &downsampler->finished;
}

/* Any window that is not empty, but for KEPT and the windows that FILE has added to. */
static struct host_window *find_left_over(const struct downsampler *downsampler,
					  const struct host_window *kept, size_t file)
{
	for (size_t i = 0; i < downsampler->windows.n_items; i++) {
		struct host_window *window = downsampler->windows.items[i];

		if (window->weight > 0 && window != kept && window->file != file)
			return window;
	}
	return NULL;
}

/* Puts SAMPLE in its window and returns NULL, or returns a window that must be finished first. */
static struct host_window *place_sample(struct downsampler *downsampler,
					const struct sample *sample)
{
	const struct segment *segment = &downsampler->input->segment;
	const struct sample_time now = sample_time_of(sample, segment);
	const int64_t length = downsampler->length;

	map_key_text(&downsampler->windows, sample->gpus.stamp.host);

	struct host_window *window = map_get(&downsampler->windows, sizeof(*window));
	struct host_window *left_over = NULL;
	if (!window->started || window->file != segment->file)
		left_over = find_left_over(downsampler, window, segment->file);
	if (left_over)
		return left_over;

	/* The first offset keeps samples off the borders, where jitter would decide. */
	const int64_t step = window->started ? sample_time_step(&window->last, &now) : 0;
	const int64_t offset =
		window->started ? window->offset + step : MIN(segment->interval, length) / 2;
	if ((offset < 0 || offset >= length) && window->weight > 0)
		return window;

	const bool joins = step > 0 && !sample_time_is_gap(step, &now, segment->interval);

	gpu_ids_assign(&downsampler->ids, &sample->gpus, segment->number);
	add_rows(downsampler, window, sample, joins ? step : MAX(segment->interval, 1));
	downsampler->source.segment = *segment;
	window->started = true;
	window->last = now;
	window->file = segment->file;
	window->offset = offset % length + (offset % length < 0 ? length : 0);
	return NULL;
}

static struct sample *next_window(struct source *source)
{
	struct downsampler *downsampler = (struct downsampler *)source;
	struct source *input = downsampler->input;
	struct host_window *full = NULL;

	while (!full) {
		const struct sample *sample = TAKE(downsampler->waiting) ?: input->next(input);

		if (!sample) {
			full = find_left_over(downsampler, NULL, SIZE_MAX);
			break;
		}
		full = place_sample(downsampler, sample);
		if (full)
			downsampler->waiting = sample;
	}
	return full ? finish_window(downsampler, full) : NULL;
}

static enum status close_downsampler(struct source *source)
{
	AUTO(freep) struct downsampler *downsampler = (struct downsampler *)source;

	for (size_t i = 0; i < downsampler->windows.n_items; i++) {
		struct host_window *window = downsampler->windows.items[i];

		map_free(&window->series);
		table_free(&window->rows);
	}
	map_free(&downsampler->windows);
	gpu_ids_free(&downsampler->ids);
	sample_free(&downsampler->finished);
	return downsampler->input->close(downsampler->input);
}

struct source *downsampler_open(struct source *input, int64_t window, enum row_kind kind,
				const struct field_set *fields)
{
	struct downsampler *downsampler = xmalloc(sizeof(*downsampler));

	*downsampler = (struct downsampler){
		.source = { .next = next_window, .close = close_downsampler },
		.input = input,
		.length = window,
		.kind = kind,
	};
	sample_init(&downsampler->finished);
	downsampler->schema = downsampler->finished.tables[kind].schema;
	FIELD_SET_FOREACH(id, fields) {
		if (downsampler->schema->fields[id].role == ROLE_GAUGE) {
			field_set_add(&downsampler->averaged, id);
			downsampler->n_averaged++;
		} else if (id >= SAMPLE_FIELD_COUNT) {
			field_set_add(&downsampler->others, id);
		}
	}
	return &downsampler->source;
}
