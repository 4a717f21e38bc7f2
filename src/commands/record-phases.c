/* SPDX-License-Identifier: MIT */
#include "commands/record-phases.h"

#include "linux/mark-file.h"
#include "util/alloc.h"
#include "util/clock.h"
#include "util/message.h"
#include "util/text.h"

/* Past this many names in a run, new ones share a phase. */
#define PHASE_LIMIT 4096
#define OTHER_PHASES "(other)"
/* Past this many marks between two samples, a phase that comes again extends its last turn. */
#define ORDERED_LIMIT 32

struct phase {
	size_t turn; /* the place of its last turn, if that place still holds one of this phase */
	char name[];
};

struct turn {
	const struct phase *phase; /* NULL before the first mark */
	int64_t length;
};

struct phases {
	pthread_mutex_t lock; /* the file's thread calls take_mark() */
	struct mark_file *file;
	int64_t start;
	const struct wake *wake;
	struct map names;
	struct buffer name;
	bool have_changed;

	/* From the last sample's elapsed time on: the turns that are over, and then the current. */
	int64_t from;
	struct turn *turns;
	size_t n_turns;
	size_t capacity;
	struct phase *current;
	int64_t since;
};

void add_cut_text(struct buffer *out, const char *bytes, size_t length, size_t limit)
{
	text_sanitize(out, bytes, length);
	if (out->length > limit)
		buffer_truncate(out, utf8_char_start(out->data, limit));
}

static struct phase *find_phase(struct phases *phases, const char *name)
{
	map_key_text(&phases->names, name);
	if (phases->names.n_items >= PHASE_LIMIT && !text_equal(name, OTHER_PHASES))
		return map_find(&phases->names) ?: find_phase(phases, OTHER_PHASES);

	const size_t size = strlen(name) + 1;
	struct phase *phase = map_get(&phases->names, sizeof(*phase) + size);

	memcpy(phase->name, name, size);
	return phase;
}

static void end_turn(struct phases *phases, int64_t now)
{
	struct phase *phase = phases->current;
	const int64_t length = now - phases->since;

	phases->since = now;
	if (phases->n_turns >= ORDERED_LIMIT && phase && phase->turn < phases->n_turns &&
	    phases->turns[phase->turn].phase == phase) {
		phases->turns[phase->turn].length += length;
		return;
	}
	phases->turns = xreserve(phases->turns, &phases->capacity, phases->n_turns + 1,
				 sizeof(*phases->turns));
	if (phase)
		phase->turn = phases->n_turns;
	phases->turns[phases->n_turns++] = (struct turn){ phase, length };
}

static void take_mark(void *context, const char *line, size_t length)
{
	struct phases *phases = context;

	buffer_truncate(&phases->name, 0);
	add_cut_text(&phases->name, line, length, NAME_LIMIT);

	const char *name = phases->name.length ? text_trim(phases->name.data) : "";
	if (!*name || (phases->current && text_equal(name, phases->current->name)))
		return;
	end_turn(phases, MAX(clock_boot() - phases->start, phases->since));
	phases->current = find_phase(phases, name);
	if (!phases->have_changed && phases->wake)
		wake_send(phases->wake);
	phases->have_changed = true;
}

struct phases *phases_open(int64_t start, const struct wake *wake)
{
	struct phases *phases = xmalloc(sizeof(*phases));

	*phases = (struct phases){ .start = start, .wake = wake };
	pthread_mutex_init(&phases->lock, NULL);
	phases->file = mark_file_open(&phases->lock, take_mark, phases);
	return phases;
}

const char *phases_path(const struct phases *phases)
{
	return mark_file_path(phases->file);
}

bool phases_have_changed(struct phases *phases)
{
	pthread_mutex_lock(&phases->lock);

	const bool have_changed = phases->have_changed;
	phases->have_changed = false;
	pthread_mutex_unlock(&phases->lock);
	return have_changed;
}

static const char *name_of(const struct phase *phase)
{
	return phase ? phase->name : NULL;
}

/* What came after ELAPSED stays: a slow GPU was read later than that, and a quick one was not. */
static void forget_before(struct phases *phases, int64_t elapsed)
{
	size_t n_over = 0;

	for (; n_over < phases->n_turns && phases->from + phases->turns[n_over].length <= elapsed;
	     n_over++)
		phases->from += phases->turns[n_over].length;
	phases->n_turns -= n_over;
	if (n_over)
		memmove(phases->turns, phases->turns + n_over,
			phases->n_turns * sizeof(*phases->turns));
}

static const struct phase *first_phase(const struct phases *phases)
{
	return phases->n_turns ? phases->turns[0].phase : phases->current;
}

static const struct phase *longest_phase(const struct phases *phases)
{
	struct turn longest = { 0 };

	for (size_t i = 0; i < phases->n_turns; i++)
		if (phases->turns[i].length > longest.length)
			longest = phases->turns[i];
	return longest.phase;
}

void phases_describe(struct phases *phases, struct sample *sample, bool at_mark)
{
	const struct timeline *timeline = &sample->timeline;
	const int64_t end = timeline->ended ?: INT64_MAX;

	pthread_mutex_lock(&phases->lock);
	mark_file_read(phases->file);

	const struct phase *before = longest_phase(phases);
	int64_t time = phases->from;

	for (size_t i = 0; i < phases->n_turns; time += phases->turns[i++].length)
		sample_add_mark(sample, MIN(time, end), name_of(phases->turns[i].phase));
	if (phases->n_turns)
		sample_add_mark(sample, MIN(time, end), name_of(phases->current));
	forget_before(phases, sample->gpus.stamp.elapsed);
	sample_set(sample, SAMPLE_PHASE,
		   value_optional_text(name_of(at_mark ? before : first_phase(phases))));
	phases->have_changed = false;
	pthread_mutex_unlock(&phases->lock);
}

void phases_close(struct phases *phases)
{
	mark_file_close(phases->file);
	if (phases->names.n_items > PHASE_LIMIT)
		message("the command named more than %d phases; the rest count as " OTHER_PHASES,
			PHASE_LIMIT);
	pthread_mutex_destroy(&phases->lock);
	map_free(&phases->names);
	buffer_free(&phases->name);
	free(phases->turns);
	free(phases);
}
