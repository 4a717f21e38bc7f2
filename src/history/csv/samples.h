/* SPDX-License-Identifier: MIT */
/* Reads the CSV logs of gpuq and nvidia-smi, also after a spreadsheet has saved them. */
#pragma once

#include <stdio.h>

#include "history/history.h"

/* Reads FILE, which may be a pipe and stays the caller's. NAME is for messages. */
struct csvlog *csvlog_open(FILE *file, const char *name);
/*
 * Fills SAMPLE with the next rows that belong to one moment. Returns false at the end, or when
 * the file is refused. SEGMENT's number counts from 1 within this file.
 */
bool csvlog_next(struct csvlog *log, struct sample *sample, struct segment *segment);
/* Returns STATUS_IO if a line was damaged or the file was refused, which has been reported. */
enum status csvlog_close(struct csvlog *log);
