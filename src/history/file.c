/* SPDX-License-Identifier: MIT */
#include "history/file.h"

#include <errno.h>
#include <fcntl.h>

#include "history/csv/samples.h"
#include "history/recording/reader.h"
#include "util/alloc.h"
#include "util/message.h"
#include "util/text.h"

#define TELLING_LENGTH 16

struct source {
	const char *name;
	struct input input;
	enum status status;
	struct reader *reader;
	struct csvlog *log;
	FILE *stream;
};

/* The program that unpacks a file that starts so, or NULL. */
static const char *unpacker(struct span start)
{
	static const struct {
		char magic[6];
		char program[8];
	} kinds[] = {
		{ "\x1f\x8b", "zcat" },
		{ "\x28\xb5\x2f\xfd", "zstdcat" },
		{ "\3757zXZ", "xzcat" },
		{ "BZh9", "bzcat" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(kinds); i++) {
		const size_t length = strlen(kinds[i].magic);

		if (start.length >= length && memcmp(start.bytes, kinds[i].magic, length) == 0)
			return kinds[i].program;
	}
	return NULL;
}

static bool looks_like_json(struct span start)
{
	static const char prelude[] = "\xef\xbb\xbf \t\r\n["; /* with a byte order mark */
	size_t i = 0;

	while (i < start.length && memchr(prelude, start.bytes[i], sizeof(prelude) - 1))
		i++;
	return i < start.length && start.bytes[i] == '{';
}

static enum status choose_reader(struct source *source, bool with_clients)
{
	struct span start = { "", 0 };
	const int error =
		source->input.fd < 0 ? -errno : input_peek(&source->input, TELLING_LENGTH, &start);

	if (error == -EINTR)
		return STATUS_OK;
	if (error != 0) {
		message("cannot read %s: %s", source->name, strerror(-error));
		return STATUS_IO;
	}
	if (unpacker(start)) {
		message("%s is compressed; pipe it through %s, and name - as the file",
			source->name, unpacker(start));
		return STATUS_IO;
	}
	if (start.length == 0) {
		message("%s is empty", source->name);
	} else if (looks_like_json(start)) {
		source->reader = reader_open(&source->input, source->name, with_clients);
	} else {
		source->stream = input_stream(&source->input);
		source->log = csvlog_open(source->stream, source->name);
	}
	return STATUS_OK;
}

struct source *source_open(const char *path, bool with_clients)
{
	struct source *source = xcalloc(1, sizeof(*source));
	const bool is_stdin = text_equal(path, "-");

	source->name = is_stdin ? "standard input" : path;
	source->input.fd = is_stdin ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
				    : open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY);
	source->status = choose_reader(source, with_clients);
	return source;
}

bool source_next(struct source *source, struct sample *sample, struct segment *segment)
{
	if (source->reader)
		return reader_next(source->reader, sample, segment);
	return source->log && csvlog_next(source->log, sample, segment);
}

enum status source_close(struct source *source)
{
	enum status status = source->status;

	if (source->reader)
		status = reader_close(source->reader);
	if (source->log)
		status = csvlog_close(source->log);
	fclosep(&source->stream);
	input_free(&source->input);
	closep(&source->input.fd);
	free(source);
	return status;
}
