/* SPDX-License-Identifier: MIT */
/*
 * Reads a sample line as gpuq writes it, several times faster than jansson. It judges nothing: a
 * line that it does not take is for jansson, and tests/fuzz/scanner.c holds the two equal.
 */
#pragma once

#include "history/recording/header.h"
#include "util/lines.h"

/* The id of the header that LINE names at its start, or -1. */
int64_t scan_header_id(struct byte_span line);
/* Does what header_read_sample() does, or returns false and leaves SAMPLE to be reset. */
bool scan_sample(const struct header *header, struct byte_span line, bool with_clients,
		 struct sample *sample);
