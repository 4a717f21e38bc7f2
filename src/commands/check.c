/* SPDX-License-Identifier: MIT */
#include <inttypes.h>

#include "commands/commands.h"
#include "commands/condition.h"
#include "util/message.h"
#include "util/text.h"

/* A header alone would make cron send mail. Programs and files still get their empty sample. */
static bool is_silent_when_empty(const struct options *options)
{
	return !options->append && !options->write &&
	       (!options->format || text_equal(options->format, "table"));
}

static bool check_sample(struct condition *condition, const struct table *gpus,
			 const struct options *options)
{
	const bool enough = (int64_t)gpus->n_rows >= options->need;
	bool all_hold = true;

	for (size_t i = 0; i < gpus->n_rows; i++) {
		if (!expression_holds(condition->expression, table_row(gpus, i))) {
			table_copy_row(&condition->picked, table_row(gpus, i));
			all_hold = false;
		}
	}
	if (!all_hold || !is_silent_when_empty(options))
		pipeline_emit(condition->pipeline, &condition->picked);
	if (!enough)
		message("found %zu GPU%s to check, but --need is %" PRId64, gpus->n_rows,
			gpus->n_rows == 1 ? "" : "s", options->need);
	return all_hold && enough;
}

int check_run(const struct options *options)
{
	struct condition condition;
	const struct table *gpus;

	condition_open(&condition, options, 0);
	gpus = condition_next(&condition);
	return condition_close(&condition, gpus && check_sample(&condition, gpus, options));
}
