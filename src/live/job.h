/* SPDX-License-Identifier: MIT */
/* What the main process asks of a helper about one GPU, and the answer: both in shared memory. */
#pragma once

#include <stdatomic.h>

#include "live/gpu-list.h"

enum job_kind {
	JOB_READ,
	JOB_PROBE, /* only whether it is awake and could suspend */
	JOB_LEAVE_ALONE, /* let go of it, and give only what does not keep it awake */
	JOB_RELEASE, /* it has gone: close all that is open */
	JOB_LIST_GPUS, /* list the GPUs that NVML shows */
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
	bool could_suspend; /* JOB_PROBE: it is allowed to, and drives no display */
	bool was_read; /* else FULL is stale */
	struct reading peek;
	_Alignas(4096) struct reading full;
};

#define LIBRARY_GPU_LIMIT 64

struct shared_jobs {
	size_t n_slots;
	atomic_size_t n_used; /* no later slot has ever had a job */
	bool isolated; /* the helper runs a vendor's library */
	bool concurrent; /* a GPU that hangs could hold up another */
	/* When a library last began and ended loading, on the monotonic clock. */
	_Atomic int64_t load_began;
	_Atomic int64_t load_ended;
	atomic_uint n_heard_of; /* see nvml_gpus_heard_of() */
	size_t n_library_gpus;
	struct gpu *library_gpus; /* after the slots */
	struct job_slot slots[];
};
