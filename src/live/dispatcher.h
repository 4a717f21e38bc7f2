/* SPDX-License-Identifier: MIT */
/*
 * The main process's side of reading GPUs: it hands jobs to the helpers, and waits for them no
 * longer than the deadline after their last sign of progress, and LOADING_FACTOR deadlines in all.
 * A library's start comes on top. A GPU that is stuck is not asked again until it has answered.
 */
#pragma once

#include "live/gpu-list.h"
#include "util/deadline.h"

struct dispatcher_config {
	int64_t deadline;
	/* How long to wait for a GPU that has missed the deadline before. */
	int64_t second_chance;
	bool concurrent;
	size_t spare_slots; /* added whenever the dispatcher has to make room */
};

/* Starts no helper until one is needed. */
struct dispatcher *dispatcher_open(const struct dispatcher_config *config);
void dispatcher_close(struct dispatcher *dispatcher);

/* Makes room for that many GPUs, between rounds. */
void dispatcher_reserve(struct dispatcher *dispatcher, size_t n_gpus);
/* A round is any number of jobs, one wait, and then their answers. */
void dispatcher_ask(struct dispatcher *dispatcher, size_t index, const struct job *job);
void dispatcher_wait(struct dispatcher *dispatcher);
struct job_result dispatcher_result(const struct dispatcher *dispatcher, size_t index);

/* When a library last finished loading, on the monotonic clock; 0 if none has. */
int64_t dispatcher_loaded_at(const struct dispatcher *dispatcher);

/* How many GPUs sysfs and DRIVER's library have between them, or fewer; 0 until a job starts it. */
size_t dispatcher_gpus_heard_of(const struct dispatcher *dispatcher, const struct driver *driver);
/*
 * A round of its own: adds the GPUs that only DRIVER's library shows, and ends all earlier
 * readings. Returns false if the library did not answer.
 */
bool dispatcher_list_gpus(struct dispatcher *dispatcher, const struct driver *driver,
			  struct gpu_list *gpu_list);
