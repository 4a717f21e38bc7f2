/* SPDX-License-Identifier: MIT */
/*
 * The helper process that reads GPUs. Fast GPUs are read in turn by one thread. A GPU that was
 * slow last time gets its own, and so does every GPU that is kept waiting by another.
 */
#pragma once

#include "live/job.h"

/* What the main process sends. Each thread that runs out of jobs sends a byte back. */
enum reader_message {
	READER_WORK, /* there are new jobs in the shared memory */
	READER_HURRY, /* some are still unanswered */
};

/* The body of the helper, for helper_start(). SHARED_JOBS is a struct shared_jobs. */
void reader_serve(int fd, void *shared_jobs);
