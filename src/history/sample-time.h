/* SPDX-License-Identifier: MIT */
/* When a sample was taken, in a form that can be compared across segments. */
#pragma once

#include "history/history.h"
#include "model/gpu.h"
#include "util/clock.h"

/* No GPU is waited for this long by default, so gpuq was stopped in the middle of the sample. */
#define LONGEST_OWN_DELAY (10 * SECOND)

struct sample_time {
	int64_t segment;
	int64_t time;
	int64_t elapsed;
	int64_t waited; /* the part of the step to this time that gpuq spent waiting for GPUs */
};

static inline struct sample_time sample_time_of(const struct sample *sample,
						const struct segment *segment)
{
	const struct stamp *stamp = &sample->gpus.stamp;

	return (struct sample_time){ segment->number, stamp->time, stamp->elapsed, stamp->waited };
}

/* The time at which a slow GPU's own ROW was read, in a sample of that TIME. */
static inline struct sample_time sample_time_of_row(struct sample_time time,
						    const struct value *row)
{
	const int64_t delay = value_number_or(&row[GPU_DELAY], 0);

	return (struct sample_time){ time.segment, time.time + delay, time.elapsed + delay,
				     time.waited + MIN(delay, LONGEST_OWN_DELAY) };
}

/* Whether the STEP that ends at TO is a gap. gpuq's own wait is none. */
static inline bool sample_time_is_gap(int64_t step, const struct sample_time *to, int64_t interval)
{
	return history_is_gap(step > 0 ? MAX(step - to->waited, 0) : step, interval);
}

/* The wall clock may step, so it is used only where there is no other: between segments. */
static inline int64_t sample_time_step(const struct sample_time *from, const struct sample_time *to)
{
	return from->segment == to->segment ? to->elapsed - from->elapsed : to->time - from->time;
}
