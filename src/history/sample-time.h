/* SPDX-License-Identifier: MIT */
/* When a sample was taken, in a form that can be compared across segments. */
#pragma once

#include "history/history.h"

struct sample_time {
	int64_t segment;
	int64_t time;
	int64_t elapsed;
};

static inline struct sample_time sample_time_of(const struct sample *sample,
						const struct segment *segment)
{
	const struct stamp *stamp = &sample->gpus.stamp;

	return (struct sample_time){ segment->number, stamp->time, stamp->elapsed };
}

/* The wall clock may step, so it is used only where there is no other: between segments. */
static inline int64_t sample_time_step(const struct sample_time *from, const struct sample_time *to)
{
	return from->segment == to->segment ? to->elapsed - from->elapsed : to->time - from->time;
}
