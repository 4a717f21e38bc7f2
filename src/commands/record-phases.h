/* SPDX-License-Identifier: MIT */
/* The phases of the command that `record -- CMD` runs, from the marks that it writes. */
#pragma once

#include "model/table.h"
#include "util/wake.h"

/* Labels and the names of phases are cut at this many bytes. */
#define NAME_LIMIT 256

/* Appends BYTES as printable text, and cuts OUT between characters to at most LIMIT bytes. */
void add_cut_text(struct buffer *out, const char *bytes, size_t length, size_t limit);

/* START is the boot clock at elapsed time 0. WAKE, unless NULL, is sent at each change. */
struct phases *phases_open(int64_t start, const struct wake *wake);
const char *phases_path(const struct phases *phases);
/* Whether a phase has begun since the last call, or phases_describe(). */
bool phases_have_changed(struct phases *phases);
/*
 * Gives SAMPLE its phase and its marks. One that was taken AT_MARK, because a phase began, belongs
 * to the phase that ended.
 */
void phases_describe(struct phases *phases, struct sample *sample, bool at_mark);
void phases_close(struct phases *phases);
