/* SPDX-License-Identifier: MIT */
/*
 * Infers the interval of samples that state none, as in CSV logs and single samples from cron: it
 * is the median of the host's nearby steps. To judge the first steps too, it holds those back.
 */
#pragma once

#include "history/history.h"

struct interval_guess *interval_guess_new(void);
void interval_guess_free(struct interval_guess *interval_guess);

/* Returns true if it has kept a copy of SAMPLE. Otherwise SEGMENT has its interval now. */
bool interval_guess_hold(struct interval_guess *interval_guess, const struct sample *sample,
			 struct segment *segment);
/*
 * The oldest sample that it holds, once that is ready or at the END; else NULL. Fills SEGMENT.
 * The sample lasts until the next call.
 */
struct sample *interval_guess_release(struct interval_guess *interval_guess, bool end,
				      struct segment *segment);
