/* SPDX-License-Identifier: MIT */
/* What check and wait share: an expression that is tried on live GPUs, and their output. */
#pragma once

#include "cli/source.h"
#include "select/expression.h"

struct condition {
	struct expression *expression;
	struct ticker ticker;
	struct table picked; /* the rows to print, which the command adds */

	struct options output;
	char *default_fields;
	struct selection *candidates;
	struct pipeline *pipeline;
	struct source *source;
	bool tests_memory; /* the expression names a mem.* field, and no sysmem.* */
};

/* Dies on bad usage, or if there is no GPU. An INTERVAL of 0 makes a one-shot. */
void condition_open(struct condition *condition, const struct options *options, int64_t interval);
/* The GPUs that pass --where, in the order of --sort; NULL at the end. Empties PICKED. */
const struct table *condition_next(struct condition *condition);
/* Returns the exit status. */
enum status condition_close(struct condition *condition, bool held);
