/* SPDX-License-Identifier: MIT */
#include "history/file.h"

#include <errno.h>
#include <fcntl.h>

#include "history/csv/samples.h"
#include "history/recording/reader.h"
#include "util/alloc.h"
#include "util/message.h"
#include "util/text.h"

#define SIGNATURE_LENGTH 16

struct history_file {
	const char *name;
	struct lines input;
	enum status status;
	struct reader *reader;
	struct csvlog *log;
};

static bool looks_like_json(struct byte_span start)
{
	static const char prelude[] = "\xef\xbb\xbf \t\r\n["; /* with a byte order mark */
	size_t i = 0;

	while (i < start.length && memchr(prelude, start.bytes[i], sizeof(prelude) - 1))
		i++;
	return i < start.length && start.bytes[i] == '{';
}

static enum status choose_reader(struct history_file *file, bool with_clients)
{
	struct byte_span start = { "", 0 };
	const int error =
		file->input.fd < 0 ? -errno : lines_peek(&file->input, SIGNATURE_LENGTH, &start);

	if (error == -EINTR)
		return STATUS_OK;
	if (error != 0) {
		message("cannot read %s: %s", file->name, strerror(-error));
		return STATUS_IO;
	}
	if (lines_unpacker(&file->input)) {
		message("%s is compressed; pipe it through %s, and name - as the file", file->name,
			lines_unpacker(&file->input));
		return STATUS_IO;
	}
	if (start.length == 0)
		message("%s is empty", file->name);
	else if (looks_like_json(start))
		file->reader = reader_open(&file->input, file->name, with_clients);
	else
		file->log = csvlog_open(&file->input, file->name);
	return STATUS_OK;
}

struct history_file *history_file_open(const char *path, bool with_clients)
{
	struct history_file *file = xcalloc(1, sizeof(*file));
	const bool is_stdin = text_equal(path, "-");

	file->name = is_stdin ? "standard input" : path;
	file->input.fd = is_stdin ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
				  : open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY);
	file->status = choose_reader(file, with_clients);
	return file;
}

bool history_file_next(struct history_file *file, struct sample *sample, struct segment *segment)
{
	if (file->reader)
		return reader_next(file->reader, sample, segment);
	return file->log && csvlog_next(file->log, sample, segment);
}

enum status history_file_close(struct history_file *file)
{
	enum status status = file->status;

	if (file->reader)
		status = reader_close(file->reader);
	if (file->log)
		status = csvlog_close(file->log);
	lines_free(&file->input);
	closep(&file->input.fd);
	free(file);
	return status;
}
