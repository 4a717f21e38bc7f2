/* SPDX-License-Identifier: MIT */
/*
 * Infers the interval of samples that state none, as in CSV logs and single samples from cron: it
 * is the median of the host's nearby steps. To judge the first steps too, it holds those back.
 */
#pragma once

#include "history/history.h"

struct cadence *cadence_new(void);
void cadence_free(struct cadence *cadence);

/* Returns true if it has kept a copy of SAMPLE. Otherwise SEGMENT has its interval now. */
bool cadence_hold(struct cadence *cadence, const struct sample *sample, struct segment *segment);
/*
 * The oldest sample that it holds, once that is ready or at the END; else NULL. Fills SEGMENT.
 * The sample lasts until the next call.
 */
struct sample *cadence_release(struct cadence *cadence, bool end, struct segment *segment);
