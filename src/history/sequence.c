/* SPDX-License-Identifier: MIT */
#include "history/sequence.h"

#include "history/file.h"
#include "util/alloc.h"
#include "util/message.h"
#include "util/signals.h"
#include "util/text.h"

/* A file that is being read. */
struct cursor {
	struct history_file *file;
	struct sample sample;
	struct segment segment;
	bool is_unread; /* SAMPLE has yet to be handed out */
};

struct input {
	size_t place; /* among the operands */
	const char *path;
	const char *name; /* the same, printable */
	int64_t first_time;
	struct cursor *cursor;
	int64_t earlier_segments; /* in the files that are read before */
	int64_t n_segments;
};

struct sequence {
	const struct history_request *request;
	struct input *inputs;
	size_t n_closed;
	bool started;
	struct table names;
	enum status status;
};

struct sequence *sequence_open(const struct history_request *request)
{
	struct sequence *sequence = xcalloc(1, sizeof(*sequence));

	sequence->request = request;
	sequence->inputs = xcalloc(request->n_files + 1, sizeof(*sequence->inputs));
	for (size_t i = 0; i < request->n_files; i++)
		sequence->inputs[i] = (struct input){
			.place = i,
			.path = request->files[i],
			.name = table_text(&sequence->names, request->files[i]).text,
		};
	return sequence;
}

static bool advance(struct input *input, const struct history_request *request)
{
	struct cursor *cursor = input->cursor;

	if (!cursor) {
		cursor = input->cursor = xcalloc(1, sizeof(*cursor));
		sample_init(&cursor->sample);
		cursor->file = history_file_open(input->path, request);
	}
	if (cursor->is_unread) {
		cursor->is_unread = false;
		return true;
	}
	return history_file_next(cursor->file, &cursor->sample, &cursor->segment);
}

static enum status close_input(struct input *input)
{
	AUTO(freep) struct cursor *cursor = TAKE(input->cursor);

	if (!cursor)
		return STATUS_OK;
	sample_free(&cursor->sample);
	return history_file_close(cursor->file);
}

/* A regular file is closed again, since there may be more of them than descriptors. */
static void find_first_time(struct sequence *sequence, struct input *input)
{
	const bool is_regular = history_file_is_regular(input->path);
	const struct history_request glance = { 0 };

	message_mute(is_regular);

	const bool has_sample = advance(input, is_regular ? &glance : sequence->request);
	input->first_time = has_sample ? input->cursor->sample.gpus.stamp.time : INT64_MIN;
	input->cursor->is_unread = has_sample;
	if (is_regular)
		close_input(input);
	message_mute(false);
}

static int compare_inputs(const void *left, const void *right)
{
	const struct input *a = left, *b = right;

	if (a->first_time != b->first_time)
		return a->first_time < b->first_time ? -1 : 1;
	return strcmp(a->path, b->path) ?: (a->place > b->place) - (a->place < b->place);
}

static void sort_inputs(struct sequence *sequence)
{
	const size_t n_files = sequence->request->n_files;

	for (size_t i = 0; i < n_files; i++)
		find_first_time(sequence, &sequence->inputs[i]);
	qsort(sequence->inputs, n_files, sizeof(*sequence->inputs), compare_inputs);
}

bool sequence_has_ended(const struct sequence *sequence)
{
	return sequence->n_closed == sequence->request->n_files;
}

struct sample *sequence_next(struct sequence *sequence, struct segment *segment)
{
	const struct history_request *request = sequence->request;

	if (!sequence->started && request->by_time && request->n_files > 1)
		sort_inputs(sequence);
	sequence->started = true;
	for (; !sequence_has_ended(sequence) && !signals_stopping(); sequence->n_closed++) {
		struct input *input = &sequence->inputs[sequence->n_closed];

		if (advance(input, request)) {
			struct sample *sample = &input->cursor->sample;

			*segment = input->cursor->segment;
			input->n_segments = MAX(input->n_segments, segment->number);
			segment->number += input->earlier_segments;
			segment->file = input->place;
			sample_set(sample, SAMPLE_FILE, value_text(input->name));
			sample_set(sample, SAMPLE_SEGMENT, value_number(segment->number));
			return sample;
		}
		sequence->status = status_worst(sequence->status, close_input(input));
		input[1].earlier_segments = input->earlier_segments + input->n_segments;
	}
	return NULL;
}

int64_t sequence_segment_as_named(const struct sequence *sequence, int64_t number)
{
	const struct input *own = sequence->inputs, *end = own + sequence->request->n_files;

	while (own + 1 < end && number > own->earlier_segments + own->n_segments)
		own++;
	number -= own->earlier_segments;
	for (const struct input *other = sequence->inputs; other < end; other++)
		if (other->place < own->place)
			number += other->n_segments;
	return number;
}

enum status sequence_close(struct sequence *sequence)
{
	enum status status = sequence->status;

	for (size_t i = 0; i < sequence->request->n_files; i++)
		status = status_worst(status, close_input(&sequence->inputs[i]));
	table_free(&sequence->names);
	free(sequence->inputs);
	free(sequence);
	return status;
}
