/* SPDX-License-Identifier: MIT */
/* Reads the CSV logs of gpuq and nvidia-smi, also after a spreadsheet has saved them. */
#pragma once

#include "history/history.h"
#include "util/lines.h"

/* INPUT and NAME, which is for messages, stay the caller's. */
struct csvlog *csvlog_open(struct lines *input, const char *name);
/*
 * Fills SAMPLE with the next rows that belong to one moment. Returns false at the end, or when
 * the file is refused. SEGMENT's number counts from 1 within this file.
 */
bool csvlog_next(struct csvlog *log, struct sample *sample, struct segment *segment);
/* Returns STATUS_IO if a line was damaged or the file was refused, which has been reported. */
enum status csvlog_close(struct csvlog *log);
