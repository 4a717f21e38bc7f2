/* SPDX-License-Identifier: MIT */
/*
 * The main process's side of reading GPUs: it hands jobs to the helpers, and waits for them no
 * longer than the deadline after their last sign of progress, and LOADING_FACTOR deadlines in all.
 * A library's start comes on top. A GPU that is stuck is not asked again until it has answered.
 */
#pragma once

#include "live/job.h"
#include "util/deadline.h"

struct collector_config {
	int64_t deadline;
	/* How long to wait for a GPU that has missed the deadline before. */
	int64_t second_chance;
	bool concurrent;
};

/* What came of a job. The readings last until the next job for that GPU. */
struct answer {
	enum gpu_state state;
	int64_t time; /* when it came, on the monotonic clock; 0 if it did not */
	bool could_suspend;
	const struct reading *peek; /* NULL if it did not get that far */
	const struct reading *full;
};

/* Starts no helper until one is needed. */
struct collector *collector_open(const struct collector_config *config);
void collector_close(struct collector *collector);

/* Makes room for GPUs up to that index. Call it between rounds. */
void collector_reserve(struct collector *collector, size_t n_gpus);
/* A round is any number of jobs, one wait, and then their answers. */
void collector_ask(struct collector *collector, size_t index, const struct job *job);
void collector_wait(struct collector *collector);
struct answer collector_answer(const struct collector *collector, size_t index);

/* When a library last finished loading, on the monotonic clock; 0 if none has. */
int64_t collector_loaded_at(const struct collector *collector);

/* How many GPUs sysfs and NVML have between them, or fewer; 0 unless a job has started NVML. */
size_t collector_nvidia_gpus(const struct collector *collector);
/*
 * A round of its own: adds the GPUs that only NVML shows, and ends all earlier readings. Returns
 * false if NVML did not answer.
 */
bool collector_census(struct collector *collector, struct roster *roster);
