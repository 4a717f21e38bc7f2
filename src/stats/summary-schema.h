/* SPDX-License-Identifier: MIT */
/* Where each field of a summary comes from. */
#pragma once

#include "model/schema.h"

enum summary_kind {
	SUMMARY_LABEL, /* a value of the rows, as it is */
	SUMMARY_MIN,
	SUMMARY_MEAN,
	SUMMARY_P95,
	SUMMARY_PEAK,
	SUMMARY_END, /* the sample's time, which here is the last one's */
	SUMMARY_MISSED,
	SUMMARY_NOTHING, /* and then a kind for each of the summary's own fields */
#define FIELD(id, ...) SUMMARY_##id,
#include "stats/summary-fields.def"
#undef FIELD
};

struct summary_column {
	enum summary_kind kind;
	/* For a label or a statistic: the field in GPU rows and in client rows, or -1. */
	int gpu_id;
	int client_id;
};

/* ID is of summary_schema(). */
const struct summary_column *summary_column(size_t id);
