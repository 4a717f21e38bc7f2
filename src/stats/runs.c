/* SPDX-License-Identifier: MIT */
#include "stats/runs.h"

const struct run *runs_add(struct runs *runs, const struct sample *sample,
			   const struct segment *segment)
{
	static const enum sample_field texts[] = { SAMPLE_LABEL, SAMPLE_FILE, SAMPLE_CMD };

	if (segment->is_single) {
		map_key_text(&runs->all, sample->gpus.stamp.host);
		map_key_text(&runs->all, sample_text(sample, SAMPLE_LABEL));
		map_key_number(&runs->all, (int64_t)segment->file);
	} else {
		map_key_number(&runs->all, segment->number);
	}

	struct run *run = map_get(&runs->all, sizeof(*run));
	for (size_t i = 0; i < ARRAY_SIZE(texts) && !run->number; i++)
		if (sample_text(sample, texts[i]))
			run->values[texts[i]] =
				table_text(&runs->texts, sample_text(sample, texts[i]));
	run->number = run->number ?: runs->all.n_items;
	if (sample->gpus.n_rows > 0)
		run->values[SAMPLE_CMD_STATUS] = table_row(&sample->gpus, 0)[SAMPLE_CMD_STATUS];
	return run;
}

void runs_free(struct runs *runs)
{
	map_free(&runs->all);
	table_free(&runs->texts);
}
