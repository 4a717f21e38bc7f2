/* SPDX-License-Identifier: MIT */
#pragma once

#include "cli/pipeline.h"

/* Prints the ROWS of a summary and, for a person, their total energy. FD is PIPELINE's. */
void print_with_total(const struct options *options, struct pipeline *pipeline, struct table *rows,
		      int fd);
