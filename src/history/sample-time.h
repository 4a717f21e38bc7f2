/* SPDX-License-Identifier: MIT */
/* When a sample was taken, in a form that can be compared across segments. */
#pragma once

#include "history/history.h"

struct moment {
	int64_t segment;
	int64_t time;
	int64_t elapsed;
};

static inline struct moment moment_of(const struct sample *sample, const struct segment *segment)
{
	const struct stamp *stamp = &sample->gpus.stamp;

	return (struct moment){ segment->number, stamp->time, stamp->elapsed };
}

/* The wall clock may step, so it is used only where there is no other: between segments. */
static inline int64_t moment_step(const struct moment *from, const struct moment *to)
{
	return from->segment == to->segment ? to->elapsed - from->elapsed : to->time - from->time;
}
