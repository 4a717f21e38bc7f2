/* SPDX-License-Identifier: MIT */
#include "chart/phases.h"

#include "util/alloc.h"
#include "util/text.h"

static int64_t number_of(struct phase_names *names, const char *name)
{
	for (size_t i = names->count; i--;)
		if (text_equal(names->texts[i], name))
			return (int64_t)i;
	if (names->count == PHASE_NAME_LIMIT)
		return PHASE_NAME_LIMIT;
	names->texts[names->count] = xstrdup(name);
	return (int64_t)names->count++;
}

void phases_add(struct series *phases, struct phase_names *names, const struct sample *sample,
		struct reach reach)
{
	const struct timeline *timeline = &sample->timeline;
	const int64_t origin = reach.time - sample->gpus.stamp.elapsed;
	const char *phase = sample_text(sample, SAMPLE_PHASE);

	for (size_t i = 1; i < timeline->n_marks; i++) {
		const char *before = timeline->marks[i - 1].phase;
		const int64_t end =
			origin + MIN(timeline->marks[i].elapsed, sample->gpus.stamp.elapsed);

		if (before && end > reach.since)
			series_add(phases, (struct reach){ reach.since, end, 1 },
				   number_of(names, before));
		reach.since = MAX(reach.since, end);
	}
	if (phase)
		series_add(phases, reach, number_of(names, phase));
}

void phase_names_free(struct phase_names *names)
{
	for (size_t i = 0; i < names->count; i++)
		free(names->texts[i]);
}

struct phase_band *phase_bands(const struct series *phases, const struct phase_names *names,
			       struct time_range span, int n_columns)
{
	AUTO(freep) struct range *columns = xcalloc((size_t)n_columns, sizeof(*columns));
	struct phase_band *bands = xcalloc((size_t)n_columns + 1, sizeof(*bands)), *band = bands;

	series_columns(phases, span, columns, (size_t)n_columns);
	for (int from = 0, to; from < n_columns; from = to) {
		const int64_t number = columns[from].high;

		for (to = from + 1; to < n_columns && columns[to].high == number;)
			to++;
		if (number >= 0)
			*band++ = (struct phase_band){ from, to,
						       number < PHASE_NAME_LIMIT
							       ? names->texts[number]
							       : "(others)" };
	}
	return bands;
}
