/* SPDX-License-Identifier: MIT */
/* What the commands that read live GPUs share. */
#pragma once

#include "cli/pipeline.h"
#include "live/sampler.h"

/* The schedule that -n, -c and -t ask for. An INTERVAL of 0 makes a one-shot unless they do. */
struct ticker live_ticker(const struct options *options, int64_t default_interval);
/* The request that the options make; the caller adds the fields, and asks for clients. */
struct sampler_request live_request(const struct options *options, const struct ticker *ticker);
/* Prints GPU or client rows, as SCHEMA says, until the schedule ends. */
enum status live_print(const struct options *options, const struct schema *schema,
		       const char *default_fields, int64_t default_interval);
