/* SPDX-License-Identifier: MIT */
/* The pp_dpm_* files: a row for each level of a clock or of the link, and a star on the current. */
#pragma once

#include "model/value.h"

struct dpm_clock {
	struct value current;
	struct value lowest;
	struct value highest;
};

struct dpm_link {
	struct value generation;
	struct value width;
	struct value lowest_width;
	struct value top_generation;
	struct value top_width;
};

/* What TEXT does not tell is unsupported; everything is invalid if a row makes no sense. */
struct dpm_clock dpm_parse_clock(const char *text);
struct dpm_link dpm_parse_link(const char *text);
