/* SPDX-License-Identifier: MIT */
/* What the overview says of one GPU. */
#pragma once

#include "format/line.h"
#include "model/table.h"

enum figure { FIGURE_LOAD, FIGURE_MEMORY, FIGURE_POWER, FIGURE_TEMP, FIGURE_COUNT };

#define NOTE_LIMIT 12

struct phrase {
	char text[64];
	const char *colour;
	struct value fill; /* a figure's share of its limit, in percent, if a bar suits it */
};

struct gpu_text {
	const struct value *row;
	struct buffer name;
	bool has_figures; /* else the notes say why not, in their place */
	struct phrase figures[FIGURE_COUNT];
	struct phrase notes[NOTE_LIMIT]; /* the gravest first */
	size_t n_notes;
};

void gpu_text_needs(struct field_set *fields);
/* ROW must outlive TEXT, whose name the caller frees. */
void gpu_text_init(struct gpu_text *text, const struct value *row, bool utf8);
/* Adds a note if there is neither a figure nor a reason for that. */
void gpu_text_explain_blank(struct gpu_text *text);
/* Whether the GPU works in the machine's memory, rather than in its own. */
bool gpu_shares_memory(const struct value *row);
