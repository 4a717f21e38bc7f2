/* SPDX-License-Identifier: MIT */
#include "stats/runs.h"

#include "util/clock.h"
#include "util/text.h"

static struct run *get_run(struct runs *runs, const struct sample *sample,
			   const struct segment *segment, int64_t key)
{
	map_key_text(&runs->all, sample->gpus.stamp.host);
	map_key_text(&runs->all, sample_text(sample, SAMPLE_LABEL));
	map_key_number(&runs->all, runs->by_file ? (int64_t)segment->file : 0);
	map_key_number(&runs->all, key);
	return map_get(&runs->all, sizeof(struct run));
}

static struct run *find_run(struct runs *runs, const struct sample *sample,
			    const struct segment *segment)
{
	static const enum sample_field texts[] = { SAMPLE_LABEL, SAMPLE_FILE, SAMPLE_CMD };
	const struct stamp *stamp = &sample->gpus.stamp;
	const int64_t origin = segment->is_single ? 0 : stamp->time - stamp->elapsed;
	struct run *run = get_run(runs, sample, segment, segment->is_single ? 0 : segment->id ?: -segment->number);

	/* Files that other programs wrote may all use one id. */
	if (run->number && llabs(run->origin - origin) >= SECOND)
		run = get_run(runs, sample, segment, -segment->number);
	if (run->number)
		return run;
	run->number = runs->all.n_items;
	run->origin = origin;
	for (size_t i = 0; i < ARRAY_SIZE(texts); i++)
		if (sample_text(sample, texts[i]))
			run->values[texts[i]] =
				table_text(&runs->texts, sample_text(sample, texts[i]));
	return run;
}

static struct run *run_of_segment(struct runs *runs, const struct sample *sample,
				  const struct segment *segment)
{
	if (segment->is_single)
		return find_run(runs, sample, segment);
	map_key_number(&runs->of_segment, segment->number);

	struct run **run = map_get(&runs->of_segment, sizeof(struct run *));
	return *run = *run ?: find_run(runs, sample, segment);
}

const struct run *runs_add(struct runs *runs, const struct sample *sample,
			   const struct segment *segment)
{
	struct run *run = run_of_segment(runs, sample, segment);
	struct value *file = &run->values[SAMPLE_FILE], *status = &run->values[SAMPLE_CMD_STATUS];

	if (sample->gpus.n_rows == 0)
		return run;
	if (value_ok(file) && !text_equal(file->text, sample_text(sample, SAMPLE_FILE) ?: ""))
		*file = value_missing(VALUE_UNSUPPORTED);
	if (!value_ok(status))
		*status = table_row(&sample->gpus, 0)[SAMPLE_CMD_STATUS];
	return run;
}

void runs_free(struct runs *runs)
{
	map_free(&runs->all);
	map_free(&runs->of_segment);
	table_free(&runs->texts);
}
