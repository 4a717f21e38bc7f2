/* SPDX-License-Identifier: MIT */
/*
 * What bare `gpuq` shows a person, in the main process: each GPU, with its processes under it.
 * gpu-text.c words one GPU's figures and notes, process-lines.c prints its processes, and
 * overview.c lines these up and folds the processes until they fit the screen.
 */
#pragma once

#include "model/table.h"
#include "util/terminal.h"

/* Adds the fields of the client schema that the overview shows. */
void overview_needs(struct field_set *fields);
/*
 * Appends the overview, in at most N_LINES if folding the processes can achieve that. IS_EARLY
 * says that /proc has not been scanned yet, so a GPU's load may be still to come.
 */
void overview_print(struct buffer *out, const struct sample *sample,
		    const struct terminal *terminal, size_t n_lines, bool is_early);
