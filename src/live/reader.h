/* SPDX-License-Identifier: MIT */
/*
 * The threads of a collecting helper. Fast GPUs are read in turn by one thread. A GPU that was
 * slow last time gets its own, and so does every GPU that is kept waiting by another.
 */
#pragma once

#include "drivers/driver.h"
#include "live/job.h"

/* One GPU inside a helper: its driver's state, and the order in which it is read. */

/* Zeroed, it has seen no GPU yet. */
struct gpu_reader {
	const struct driver *driver;
	struct device device;
	unsigned int generation;
	bool was_lost;
	bool is_reading; /* the driver may hold what keeps the GPU awake */
	int64_t time_suspended; /* by the whole machine, as of the last job */
};

/* Does the slot's job, and may block for ever. Leaves ANSWERED to the caller. */
void gpu_reader_serve(struct gpu_reader *reader, struct job_slot *slot);

/* What the main process sends. Each thread that runs out of jobs sends a byte back. */
enum reader_message {
	READER_WORK, /* there are new jobs on the shared memory */
	READER_HURRY, /* some are still unanswered */
};

/* The body of the helper, for helper_start(). SHARED_JOBS is a struct shared memory. */
void reader_serve(int fd, void *shared_jobs);
