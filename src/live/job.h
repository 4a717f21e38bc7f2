/* SPDX-License-Identifier: MIT */
/* What the main process asks of a helper about one GPU, and the answer: both in shared memory. */
#pragma once

#include <stdatomic.h>

#include "drivers/driver.h"

enum gpu_state { GPU_IS_ACTIVE, GPU_IS_ASLEEP, GPU_IS_LOST, GPU_IS_TIMEOUT, GPU_IS_ERROR };

enum job_kind {
	JOB_READ,
	JOB_PROBE, /* only whether the GPU is awake and could suspend */
	JOB_LEAVE_ALONE, /* release the GPU, and read only what lets it sleep */
	JOB_RELEASE, /* the GPU has gone: close all that is open */
	JOB_LIST_GPUS, /* list the GPUs that the helper's library shows */
};

struct job {
	enum job_kind kind;
	unsigned int generation;
	bool wake;
	unsigned int extras;
	struct field_set peek_fields;
	struct field_set read_fields;
	struct gpu gpu;
};

/*
 * One job is outstanding at most. The helper owns the slot until ANSWERED equals ASKED. Only the
 * start of a reading is usually touched, and the alignment keeps that within one page.
 */
/* NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding) */
struct job_slot {
	atomic_uint asked;
	atomic_uint peeked; /* PEEK is complete, even if the rest never comes */
	atomic_uint answered;
	struct job job;

	int64_t answered_at;
	enum gpu_state state;
	bool could_suspend; /* JOB_PROBE: the GPU is allowed to, and drives no display */
	bool was_read; /* else FULL is stale */
	struct reading peek;
	_Alignas(4096) struct reading full;
};

/* What came of a job. The readings last until the next job for that GPU. */
struct job_result {
	enum gpu_state state;
	int64_t time; /* of the answer, on the monotonic clock; 0 if none came */
	bool could_suspend;
	const struct reading *peek; /* NULL if the job did not get that far */
	const struct reading *full;
};

#define LIBRARY_GPU_LIMIT 64

struct shared_jobs {
	size_t n_slots;
	atomic_size_t n_used; /* no later slot has ever had a job */
	const struct vendor_library *library; /* that the helper runs, or NULL */
	bool concurrent; /* a GPU that hangs could hold up another */
	/* When a library last began and ended loading, on the monotonic clock. */
	_Atomic int64_t load_began;
	_Atomic int64_t load_ended;
	atomic_uint n_heard_of; /* the library's gpus_heard_of() */
	size_t n_library_gpus;
	struct gpu *library_gpus; /* after the slots */
	struct job_slot slots[];
};
