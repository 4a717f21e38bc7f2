/* SPDX-License-Identifier: MIT */
/*
 * Without a descriptor or a process, a GPU looks absent or lost, and a sensor unsupported. So the
 * calls that run short make a note here, in any of gpuq's processes, and the main one names it.
 */
#pragma once

#include <stdbool.h>

/* Before a fork: lets the child's notes be seen. */
void shortage_share(void);
/* Takes the errno of a failed open(), and passes over one that is no shortage. */
void shortage_note_open(int error);
void shortage_note_fork(int error);
void shortage_note_thread(void);

/* Dies with STATUS_IO if a descriptor or a process was lacking. */
void shortage_check(void);
/* From now on a shortage is only reported, so that a stream outlives it. */
void shortage_tolerate(void);
/* Whether shortage_check() has reported one since the last call. */
bool shortage_take(void);
/* After a timeout: says so if a thread was lacking, which does no harm until a GPU hangs. */
void shortage_explain_timeout(void);
