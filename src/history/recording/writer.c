/* SPDX-License-Identifier: MIT */
#include "history/recording/writer.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>

#include "history/recording/codec.h"
#include "history/recording/writer-encoder.h"
#include "sink/append.h"
#include "sink/sink.h"
#include "util/alloc.h"
#include "util/message.h"
#include "util/text.h"

struct writer {
	const char *path;
	struct encoder *encoder;
	struct buffer line;
	struct buffer with_header;
	enum sink_result result;

	struct appender *appender; /* for a regular file */
	struct sink *sink; /* for any other */
	int fd;
};

static bool accepts_recording(void *context, char *head, UNUSED size_t length)
{
	const struct writer *writer = context;
	const char *version = text_after(head, RECORDING_MAGIC);
	const size_t first_line = strcspn(head, "\n");

	/* The very first write may have been cut short. */
	if (first_line > 0 && first_line <= strlen(RECORDING_MAGIC) &&
	    memcmp(head, RECORDING_MAGIC, first_line) == 0)
		return true;
	if (!version)
		message("%s is not a gpuq recording, and was left as it is; name a new file",
			writer->path);
	else if (strtol(version, NULL, 10) > RECORDING_VERSION)
		message("%s is a recording of a newer gpuq, and was left as it is; name a new file",
			writer->path);
	else
		return true;
	return false;
}

static bool is_stream(const char *path)
{
	struct stat file;

	return stat(path, &file) == 0 && (S_ISFIFO(file.st_mode) || S_ISCHR(file.st_mode));
}

static bool open_stream(struct writer *writer)
{
	writer->fd = text_equal(writer->path, "-")
			     ? fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0)
			     : open(writer->path, O_WRONLY | O_CLOEXEC | O_NOCTTY);
	if (writer->fd < 0) {
		message("cannot open %s: %s", writer->path, strerror(errno));
		return false;
	}
	writer->sink = sink_open(&(struct sink_spec){ .fd = writer->fd });
	return true;
}

static bool open_file(struct writer *writer, int64_t deadline)
{
	writer->appender = append_open(&(struct append_spec){
		.path = writer->path,
		.deadline = deadline,
		.accepts = accepts_recording,
		.context = writer,
		.repeats_header = true,
	});
	return writer->appender;
}

struct writer *writer_open(const char *path, const struct segment *segment, int64_t deadline)
{
	AUTO(freep) struct writer *writer = xmalloc(sizeof(*writer));

	*writer = (struct writer){ .path = path, .fd = -1 };
	if (text_equal(path, "-") || is_stream(path) ? !open_stream(writer)
						     : !open_file(writer, deadline))
		return NULL;
	writer->encoder = encoder_new(segment);
	return TAKE(writer);
}

bool writer_add(struct writer *writer, const struct sample *sample)
{
	const struct buffer nothing = { .data = (char[]){ "" } };
	const struct buffer *header = encoder_header(writer->encoder);
	const struct buffer *lines = &writer->line;

	if (writer->result != SINK_WRITTEN)
		return false;
	buffer_truncate(&writer->line, 0);
	if (encoder_sample(writer->encoder, sample, &writer->line)) {
		buffer_truncate(&writer->with_header, 0);
		buffer_add(&writer->with_header, header->data, header->length);
		buffer_add(&writer->with_header, lines->data, lines->length);
		lines = &writer->with_header;
		header = &nothing;
	}
	if (writer->sink)
		writer->result = sink_write(writer->sink, &nothing, lines);
	else if (!append_write(writer->appender, header, lines))
		writer->result = SINK_FAILED;
	return writer->result == SINK_WRITTEN;
}

enum status writer_close(struct writer *writer)
{
	const enum status status = writer->result == SINK_FAILED ? STATUS_IO : STATUS_OK;

	if (writer->sink)
		sink_close(writer->sink);
	closep(&writer->fd);
	append_close(writer->appender);
	encoder_free(writer->encoder);
	buffer_free(&writer->line);
	buffer_free(&writer->with_header);
	free(writer);
	return status;
}
