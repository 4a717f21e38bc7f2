/* SPDX-License-Identifier: MIT */
/*
 * Infers the interval of samples that state none, as in CSV logs and single samples from cron: the
 * median of the host's nearby steps. The first samples are held back until enough steps are known.
 */
#pragma once

#include "history/history.h"

struct interval_guess *interval_guess_new(void);
void interval_guess_free(struct interval_guess *guess);

/* Returns true if GUESS has kept a copy of SAMPLE. Otherwise SEGMENT has its interval now. */
bool interval_guess_hold(struct interval_guess *guess, const struct sample *sample,
			 struct segment *segment);
/*
 * The oldest held sample, once its interval is known or at the END; else NULL. Fills SEGMENT.
 * The sample lasts until the next call.
 */
struct sample *interval_guess_release(struct interval_guess *guess, bool end,
				      struct segment *segment);
