/* SPDX-License-Identifier: MIT */
/*
 * The live source, which reads what was asked for and always answers within the deadline.
 * In the main process, gpu-list.c finds the GPUs and gpu-choice.c selects among them. For each
 * sample, sampler-jobs.c hands a job for each GPU to dispatcher.c, which shares it (job.h) with a
 * helper process: one for the kernel's files, and one for each vendor's library. There reader.c
 * calls the driver. Back in the main process gpu-rows.c makes the rows, and clients/ adds to them.
 */
#pragma once

#include <sys/types.h>

#include "live/gpu-list.h"
#include "model/table.h"
#include "util/status.h"
#include "util/ticker.h"

struct sampler_request {
	/* Fields of the GPU schema, or with CLIENTS of the client schema, which includes them. */
	struct field_set fields;
	bool clients;
	bool idle_clients; /* also the clients that hold nothing and do nothing */
	const pid_t *pids; /* only these processes and their descendants */
	size_t n_pids;
	bool keep_others; /* list the other processes too; CLIENT_CHOSEN tells them apart */
	int64_t search_interval; /* look for new clients at most this often; 0 for every sample */
	/* If not NULL, gets the GPUs' rows whenever they are made, before /proc is scanned. */
	void (*before_scan)(const struct sample *sample);

	/* Just discovered by the caller, or NULL. A one-shot takes it over, and leaves it empty. */
	struct gpu_list *gpu_list;
	const char *devices; /* as -d takes it, or NULL for all */
	bool display_adapters;
	bool partitions;
	bool sources; /* for sampler_source() */
	bool wake;
	bool let_sleep;
	bool quiet_log; /* do not say that the kernel's log is closed or has lost records */
	bool may_be_empty; /* having no GPU is left to the caller, and is no error */

	int64_t interval; /* of the stream, or 0 for a one-shot */
	int64_t window;
	int64_t deadline;
};

/* Finds the GPUs. Dies with STATUS_NO_GPU if there is none, or a device matches none. */
struct sampler *sampler_open(const struct sampler_request *request);
/*
 * Waits for TICKER's next tick and takes a sample; NULL when the ticker ends or a stop signal
 * comes. The first sample starts the ticker, and already has real rates. The caller may change
 * the sample, which lasts until the next.
 */
struct sample *sampler_next(struct sampler *sampler, struct ticker *ticker);
/* The same without the wait, for a caller that runs ticker_wait() itself. NULL after a stop signal.
 */
struct sample *sampler_take(struct sampler *sampler, struct ticker *ticker);
/* Returns STATUS_UNANSWERED if a GPU was ever lost or timed out; STATUS_IO after a shortage. */
enum status sampler_close(struct sampler *sampler);

const struct gpu_list *sampler_gpu_list(const struct sampler *sampler);
/* Where the last sample's FIELD of that GPU came from, or was looked for; NULL if nowhere. */
const char *sampler_source(const struct sampler *sampler, size_t index, enum gpu_field field);
