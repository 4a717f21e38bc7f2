/* SPDX-License-Identifier: MIT */
#include "stats/step.h"

#include "util/alloc.h"
#include "util/date.h"
#include "util/text.h"

/* A step across more windows than this is given to the first and the last, as a gap is. */
#define WINDOW_LIMIT 4096

static void add_part(struct parts *parts, int64_t from, int64_t to, const char *phase)
{
	parts->items =
		xreserve(parts->items, &parts->capacity, parts->count + 1, sizeof(*parts->items));
	parts->items[parts->count++] =
		(struct part){ .range = { from, to }, .phase = phase, .window = parts->window };
}

static void find_window(struct parts *parts, int64_t wall)
{
	if (wall < parts->window.from || wall >= parts->window.to)
		parts->window.from = date_window(wall, parts->every, &parts->window.to);
}

static void add_phase(struct parts *parts, const struct step *step, int64_t from, int64_t to,
		      const char *phase)
{
	/* A window that lies wholly in a gap has no row. */
	const bool skips =
		step->is_gap || (parts->every && (to - from) / parts->every > WINDOW_LIMIT);

	while (parts->every) {
		find_window(parts, from + step->to_wall);

		const int64_t end = parts->window.to - step->to_wall;
		if (end > to || (end == to && !step->is_gap))
			break;
		add_part(parts, from, end, phase);
		find_window(parts, (skips ? to : end) + step->to_wall);
		from = MAX(end, parts->window.from - step->to_wall);
	}
	add_part(parts, from, to, phase);
}

static bool same_phase(const char *a, const char *b)
{
	return a && b ? text_equal(a, b) : a == b;
}

/* A reading tells of the phase that it was taken in, and not of one that ended before. */
static void place_readings(struct parts *parts, const struct step *step, const char *phase)
{
	size_t last = parts->count;

	while (last > 0 && !same_phase(parts->items[last - 1].phase, phase))
		last--;

	struct part *own = &parts->items[(last ?: parts->count) - 1];
	for (size_t i = 0; i < parts->count && !step->is_gap; i++)
		parts->items[i].has_readings = same_phase(parts->items[i].phase, own->phase);
	own->has_readings = own->has_sample = true;
}

void step_split(const struct step *step, const struct sample *sample, struct parts *parts)
{
	const struct mark *marks = sample->timeline.marks;
	const size_t n_marks = parts->by_phase ? sample->timeline.n_marks : 0;
	const char *phase = parts->by_phase ? sample_text(sample, SAMPLE_PHASE) : NULL;
	const struct time_range range = step->range;

	parts->count = 0;
	for (size_t i = 0; i < n_marks; i++) {
		const int64_t begins = i > 0 ? marks[i].elapsed : INT64_MIN;
		const int64_t from = MAX(begins, range.from);
		const int64_t to = i + 1 < n_marks ? MIN(marks[i + 1].elapsed, range.to) : range.to;

		/* A phase that took no time still has its row. */
		if (from < to || (begins >= range.from && begins <= range.to))
			add_phase(parts, step, from, to, marks[i].phase);
	}
	if (parts->count == 0)
		add_phase(parts, step, range.from, range.to, phase);
	place_readings(parts, step, phase);
}
