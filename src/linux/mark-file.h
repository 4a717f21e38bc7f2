/* SPDX-License-Identifier: MIT */
/*
 * The file that a wrapped command finds in GPUQ_MARKS, and a thread that follows it. It is a plain
 * file, since a pipe would block its writer when full, and kill it when gpuq is gone.
 */
#pragma once

#include <pthread.h>
#include <stddef.h>

/* The bytes that are kept of a line. */
#define MARK_LINE_LIMIT 1024

/* Calls TAKE with each line as it comes, holding LOCK. */
struct mark_file *mark_file_open(pthread_mutex_t *lock,
				 void (*take)(void *context, const char *line, size_t length),
				 void *context);
/* /dev/null if no file could be made, which has been reported. */
const char *mark_file_path(const struct mark_file *file);
/* Takes the lines that the thread has not seen yet. The caller holds the lock. */
void mark_file_read(struct mark_file *file);
/* Removes the file. */
void mark_file_close(struct mark_file *file);
