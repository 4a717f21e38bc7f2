/* SPDX-License-Identifier: MIT */
/*
 * A sink takes formatted samples, in the main process, and knows nothing of their format. sink.c
 * writes to a descriptor, or passes each sample to append.c, which adds it to a log (--append), or
 * to replace.c, which makes it the whole of a file (--write). target.c tells such files from
 * streams. A file is checked when the sink is opened, so that a fault shows before the first
 * sample.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "util/buffer.h"
#include "util/clock.h"
#include "util/terminal.h"

struct sink_spec {
	int fd; /* used unless one of the paths is given */
	const char *append;
	const char *write;
	int64_t deadline; /* for a log's lock */
	/* Whether a log has the same columns; see struct append_spec. Required with APPEND. */
	bool (*accepts)(void *context, char *head, size_t length);
	void *context;
};

enum sink_result {
	SINK_WRITTEN,
	SINK_ENDED, /* the reader has left, or was not reading when gpuq was told to stop */
	SINK_FAILED, /* and has been reported */
};

/* NULL if the file cannot be used, which is reported. */
struct sink *sink_open(const struct sink_spec *spec);
/* Writes one sample at once, after HEADER where the output starts. */
enum sink_result sink_write(struct sink *sink, const struct buffer *header,
			    const struct buffer *rows);
/* False if lines were still waiting for a log's lock, which is reported. */
bool sink_close(struct sink *sink);

/* Makes a closed pipe and a file size limit errors of write(), rather than fatal signals. */
void sink_catch_write_signals(void);
