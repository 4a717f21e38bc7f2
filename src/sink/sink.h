/* SPDX-License-Identifier: MIT */
/* Where the formatted samples go: a descriptor, a log (--append) or a replaced file (--write). */
#pragma once

#include "format/format.h"

struct sink_spec {
	int fd; /* used unless one of the paths is given */
	const char *append;
	const char *write;
	int64_t deadline; /* for a log's lock */
	/* To tell whether a log has the same columns. They outlive the sink. */
	const struct format *format;
	const struct printer *printer;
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
void sink_close(struct sink *sink);

/* Makes a closed pipe and a file size limit errors of write(), rather than fatal signals. */
void sink_catch_write_signals(void);
