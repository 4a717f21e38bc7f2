/* SPDX-License-Identifier: MIT */
#include "history/file.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>

#include "history/csv/samples.h"
#include "history/recording/reader.h"
#include "util/alloc.h"
#include "util/message.h"
#include "util/text.h"
#include "util/unpack.h"

#define SIGNATURE_LENGTH 16

struct history_file {
	const char *name;
	struct lines input;
	struct unpacker unpacker;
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

bool history_file_is_regular(const char *path)
{
	struct stat file;

	/* /dev/stdin and its like may share an offset between their openings. */
	return !text_equal(path, "-") && !text_after(path, "/dev/fd/") &&
	       !text_equal(path, "/dev/stdin") && (stat(path, &file) < 0 || S_ISREG(file.st_mode));
}

static bool is_seekable(int fd)
{
	return lseek(fd, 0, SEEK_CUR) >= 0;
}

/* Replaces the pipe FD with a temporary file that has all its bytes. */
static void spool(int fd, const char *name)
{
	FILE *copy = tmpfile();
	int error = copy ? 0 : -errno;
	char bytes[1 << 16];

	for (ssize_t count; !error && (count = read(fd, bytes, sizeof(bytes)));)
		error = count < 0 ? -errno : write_all(fileno(copy), bytes, (size_t)count);
	if (error || dup2(fileno(copy), fd) < 0 || lseek(fd, 0, SEEK_SET) < 0)
		die(STATUS_IO, "cannot keep a copy of %s, which -g cmd.status needs: %s", name,
		    strerror(error ? -error : errno));
	fclose(copy);
}

struct history_file *history_file_open(const char *path, const struct history_request *request)
{
	struct history_file *file = xcalloc(1, sizeof(*file));
	const bool is_stdin = text_equal(path, "-");

	file->name = is_stdin ? "standard input" : path;
	file->input.fd = is_stdin ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
				  : open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY);
	if (file->input.fd >= 0 && !unpack_start(&file->unpacker, &file->input, file->name)) {
		file->status = STATUS_IO;
		return file;
	}
	if (request->spools_pipes && file->input.fd >= 0 && !is_seekable(file->input.fd))
		spool(file->input.fd, file->name);
	file->status = choose_reader(file, request->clients);
	if (request->finds_statuses && file->reader && is_seekable(file->input.fd))
		reader_find_statuses(file->reader);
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
	if (!unpack_finish(&file->unpacker, file->name, file->input.ended))
		status = STATUS_IO;
	free(file);
	return status;
}
