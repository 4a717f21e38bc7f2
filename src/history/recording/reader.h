/* SPDX-License-Identifier: MIT */
/* Reads one recording: every sample that is whole, whatever lies between them. */
#pragma once

#include "history/history.h"
#include "util/lines.h"

/* INPUT and NAME, which is for messages, stay the caller's. */
struct reader *reader_open(struct lines *input, const char *name, bool with_clients);
/* Before the first sample: looks ahead, so that all of a command's samples have its status. */
void reader_find_statuses(struct reader *reader);
/*
 * Fills SAMPLE, which lasts until the next call. Returns false at the end, or when the file is
 * refused. SEGMENT's number counts from 1 within this file.
 */
bool reader_next(struct reader *reader, struct sample *sample, struct segment *segment);
/* Returns STATUS_IO if a line was damaged or the file was refused, which has been reported. */
enum status reader_close(struct reader *reader);
