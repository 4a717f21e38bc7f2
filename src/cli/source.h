/* SPDX-License-Identifier: MIT */
/* Turns the options into a source of samples: the live GPUs, or the files that were named. */
#pragma once

#include "cli/pipeline.h"
#include "history/history.h"
#include "live/sampler.h"

/* The schedule that -n, -c and -t ask for. An INTERVAL of 0 makes a one-shot unless they do. */
struct ticker live_ticker(const struct options *options, int64_t default_interval);
/* The request that the options make; the caller adds the fields, and asks for clients. */
struct sampler_request live_request(const struct options *options, const struct ticker *ticker);
/*
 * Takes a sample at each tick of TICKER, which stays the caller's, until a stop signal comes. Dies
 * as sampler_open() does.
 */
struct source *live_source_open(const struct sampler_request *request, struct ticker *ticker);

/* The request that the options make, for history_source_open(). */
struct history_request history_request(const struct options *options);

/* Prints the rows of that KIND until SOURCE or the output ends. Closes both. */
enum status source_print(struct source *source, enum row_kind kind, struct pipeline *pipeline);
