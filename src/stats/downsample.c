/* SPDX-License-Identifier: MIT */
#include "stats/downsample.h"

#include "history/sample-time.h"
#include "stats/statistic.h"
#include "util/alloc.h"
#include "util/clock.h"
#include "util/map.h"
#include "util/text.h"

/* One GPU or client in a window. */
struct series {
	size_t row;
	double weight;
	struct statistic gauges[]; /* for each of the averaged fields */
};

/* The open window of one host. Its windows follow each other from its first sample on. */
struct window {
	bool started;
	struct sample_time last;
	size_t file;
	int64_t offset; /* of the last sample, from the start of its window */

	double weight; /* 0 while it is empty */
	struct table rows; /* as each first came */
	struct map series;
};

struct downsampler {
	struct history *history;
	int64_t length;
	const struct schema *schema;
	struct field_set averaged;
	size_t n_averaged;
	struct field_set others;

	struct map windows;
	const struct sample *waiting; /* read, and not yet in a window */
	struct table finished;
};

struct downsampler *downsampler_new(struct history *history, int64_t window,
				    const struct schema *schema, const struct field_set *fields)
{
	struct downsampler *downsampler = xmalloc(sizeof(*downsampler));

	*downsampler = (struct downsampler){
		.history = history,
		.length = window,
		.schema = schema,
		.finished.schema = schema,
	};
	FIELD_SET_FOREACH(id, fields) {
		if (schema->fields[id].role == ROLE_GAUGE) {
			field_set_add(&downsampler->averaged, id);
			downsampler->n_averaged++;
		} else if (id >= SAMPLE_FIELD_COUNT) {
			field_set_add(&downsampler->others, id);
		}
	}
	return downsampler;
}

/* A throttle reason that held for one sample of the window is still shown. */
static struct value unite(struct table *table, const char *kept, const char *added)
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
		*kept = unite(table, kept->text, value->text);
	else if (id == GPU_STATE && text_equal(value->text, "active"))
		*kept = value_text("active");
}

static struct series *find_series(const struct downsampler *downsampler, struct window *window,
				  const struct table *table, size_t place)
{
	static const size_t keys[] = { GPU_INDEX, GPU_PCI, GPU_PARTITION, CLIENT_PID };
	const struct schema *schema = downsampler->schema;
	const struct value *row = table_row(table, place);

	for (size_t i = 0; i < ARRAY_SIZE(keys) && keys[i] < schema->n_fields; i++)
		map_key_value(&window->series, &schema->fields[keys[i]], &row[keys[i]]);
	/* A log may not say which GPU a row is of. */
	if (!value_ok(&row[GPU_INDEX]) && !value_ok(&row[GPU_PCI]))
		map_key_number(&window->series, (int64_t)place);

	struct series *series =
		map_get(&window->series,
			sizeof(*series) + downsampler->n_averaged * sizeof(struct statistic));
	if (series->weight == 0) {
		series->row = window->rows.n_rows;
		table_copy_row(&window->rows, row);
	}
	return series;
}

static void add_rows(const struct downsampler *downsampler, struct window *window,
		     const struct table *table, int64_t weight)
{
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
		struct series *series = find_series(downsampler, window, table, place);
		struct value *kept = table_row(&window->rows, series->row);
		const struct value *row = table_row(table, place);
		struct statistic *gauge = series->gauges;

		series->weight += (double)weight;
		FIELD_SET_FOREACH(id, &downsampler->averaged)
			statistic_add(gauge++, &row[id], weight, false);
		FIELD_SET_FOREACH(id, &downsampler->others)
			merge_other(&window->rows, id, &kept[id], &row[id]);
	}
}

static void finish_row(const struct downsampler *downsampler, const struct window *window,
		       const struct series *series)
{
	const struct stamp *stamp = &window->rows.stamp;
	struct value *row = table_row(&window->rows, series->row);
	const struct value *first = table_row(&window->rows, 0);
	const struct statistic *gauge = series->gauges;

	FIELD_SET_FOREACH(id, &downsampler->averaged) {
		row[id] = statistic_mean(gauge++);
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

static struct table *finish(struct downsampler *downsampler, struct window *window)
{
	const struct table spare = downsampler->finished;

	for (size_t i = 0; i < window->series.n_items; i++)
		finish_row(downsampler, window, window->series.items[i]);
	map_free(&window->series);
	window->weight = 0;
	downsampler->finished = window->rows;
	window->rows = spare;
	return &downsampler->finished;
}

/* Any window that is not empty, but for KEPT and those that FILE has added to. */
static struct window *find_left_over(const struct downsampler *downsampler,
				     const struct window *kept, size_t file)
{
	for (size_t i = 0; i < downsampler->windows.n_items; i++) {
		struct window *window = downsampler->windows.items[i];

		if (window->weight > 0 && window != kept && window->file != file)
			return window;
	}
	return NULL;
}

/* Puts SAMPLE in its window, unless that or another must be finished first, and is returned. */
static struct window *place_sample(struct downsampler *downsampler, const struct sample *sample)
{
	const struct segment *segment = history_segment(downsampler->history);
	const struct sample_time now = sample_time_of(sample, segment);
	const int64_t length = downsampler->length;

	map_key_text(&downsampler->windows, sample->gpus.stamp.host);

	struct window *window = map_get(&downsampler->windows, sizeof(*window));
	struct window *left_over = NULL;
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

	const bool joins = step > 0 && !history_is_gap(step, segment->interval);
	add_rows(downsampler, window,
		 downsampler->schema == gpu_schema() ? &sample->gpus : &sample->clients,
		 joins ? step : MAX(segment->interval, 1));
	window->started = true;
	window->last = now;
	window->file = segment->file;
	window->offset = offset % length + (offset % length < 0 ? length : 0);
	return NULL;
}

struct table *downsampler_next(struct downsampler *downsampler)
{
	struct window *full = NULL;

	while (!full) {
		const struct sample *sample =
			TAKE(downsampler->waiting) ?: history_next(downsampler->history);

		if (!sample) {
			full = find_left_over(downsampler, NULL, SIZE_MAX);
			break;
		}
		full = place_sample(downsampler, sample);
		if (full)
			downsampler->waiting = sample;
	}
	return full ? finish(downsampler, full) : NULL;
}

void downsampler_free(struct downsampler *downsampler)
{
	if (!downsampler)
		return;
	for (size_t i = 0; i < downsampler->windows.n_items; i++) {
		struct window *window = downsampler->windows.items[i];

		map_free(&window->series);
		table_free(&window->rows);
	}
	map_free(&downsampler->windows);
	table_free(&downsampler->finished);
	free(downsampler);
}
