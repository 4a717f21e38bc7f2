/* SPDX-License-Identifier: MIT */
#include "sink/sink.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>

#include "sink/append.h"
#include "sink/replace.h"
#include "sink/target.h"
#include "util/alloc.h"
#include "util/message.h"
#include "util/platform.h"
#include "util/signals.h"

struct sink {
	struct sink_spec spec;
	struct appender *appender;
	int own_fd; /* a stream that the sink has opened, or -1 */
	bool log_behind; /* --append named that stream */
	bool started;
	struct buffer joined;
};

static void do_nothing(UNUSED int number)
{
}

/* A handler rather than SIG_IGN, which the child of `record -- CMD` would inherit. */
void sink_catch_write_signals(void)
{
	static const int numbers[] = { SIGPIPE, SIGXFSZ };
	const struct sigaction action = { .sa_handler = do_nothing, .sa_flags = SA_RESTART };

	for (size_t i = 0; i < ARRAY_SIZE(numbers); i++) {
		struct sigaction before;

		if (sigaction(numbers[i], &action, &before) == 0 && before.sa_handler != SIG_DFL)
			sigaction(numbers[i], &before, NULL);
	}
}

/* From here on the sink writes to a descriptor, as it does to stdout. */
static bool open_stream(struct sink *sink, const char *path)
{
	sink->log_behind = sink->spec.append;
	sink->spec.append = sink->spec.write = NULL;
	sink->spec.fd = sink->own_fd = target_open_stream(path, false);
	return sink->own_fd >= 0;
}

static bool open_target(struct sink *sink)
{
	const struct sink_spec *spec = &sink->spec;
	const char *path = spec->append ?: spec->write;

	if (!path)
		return true;
	if (target_is_stream(path))
		return open_stream(sink, path);
	if (spec->append) {
		sink->appender = append_open(&(struct append_spec){ .path = path,
								    .deadline = spec->deadline,
								    .accepts = spec->accepts,
								    .context = spec->context });
		return sink->appender;
	}
	/* Replacing the file that the shell has redirected to would lose all that goes there. */
	if (target_is_open_as(path, STDOUT_FILENO))
		return open_stream(sink, "/dev/stdout");
	if (target_is_open_as(path, STDERR_FILENO))
		return open_stream(sink, "/dev/stderr");
	return replace_check(path);
}

struct sink *sink_open(const struct sink_spec *spec)
{
	AUTO(freep) struct sink *sink = xmalloc(sizeof(*sink));

	*sink = (struct sink){ .spec = *spec, .own_fd = -1 };
	sink_catch_write_signals();
	return open_target(sink) ? TAKE(sink) : NULL;
}

/* `--append - >>log` must not repeat the log's header. */
static bool log_has_header(const struct sink *sink, const struct buffer *header)
{
	AUTO(freep) char *path = sink->log_behind ? platform_descriptor_path(sink->spec.fd) : NULL;

	if (!path || !target_is_open_as(path, sink->spec.fd))
		return false;

	AUTO(closep) int fd = open(path, O_RDONLY | O_CLOEXEC);
	AUTO(freep) char *head = xmalloc(header->length);
	return pread(fd, head, header->length, 0) == (ssize_t)header->length &&
	       memcmp(head, header->data, header->length) == 0;
}

static bool is_writable(int fd, int timeout_ms)
{
	return poll(&(struct pollfd){ .fd = fd, .events = POLLOUT }, 1, timeout_ms) > 0;
}

/* Like write_all(), but after a stop signal it ends at a line's end if the reader is not reading.
 */
static int write_lines(int fd, const char *bytes, size_t length)
{
	for (size_t done = 0; done < length;) {
		const bool hurried = signals_hurried();
		size_t size = length - done;

		if (hurried) {
			const char *end = memchr(bytes + done, '\n', size);
			const bool in_line = done && bytes[done - 1] != '\n';

			if (!is_writable(fd, in_line ? 1000 : 100))
				return -EINTR;
			size = end ? (size_t)(end + 1 - bytes) - done : size;
		}

		const ssize_t written = write(fd, bytes + done, size);
		if (written >= 0)
			done += written;
		else if (errno == EAGAIN)
			is_writable(fd, hurried ? 0 : -1);
		else if (errno != EINTR || hurried)
			return -errno;
	}
	return 0;
}

enum sink_result sink_write(struct sink *sink, const struct buffer *header,
			    const struct buffer *rows)
{
	const struct buffer *all = rows;

	if (sink->appender)
		return append_write(sink->appender, header, rows) ? SINK_WRITTEN : SINK_FAILED;

	if (header->length &&
	    (sink->spec.write || (!sink->started && !log_has_header(sink, header)))) {
		buffer_truncate(&sink->joined, 0);
		buffer_add(&sink->joined, header->data, header->length);
		buffer_add(&sink->joined, rows->data, rows->length);
		all = &sink->joined;
	}
	sink->started = true;
	if (sink->spec.write)
		return replace_file(sink->spec.write, all->data, all->length) ? SINK_WRITTEN
									      : SINK_FAILED;

	const int error = write_lines(sink->spec.fd, all->data, all->length);
	if (!error)
		return SINK_WRITTEN;
	if (error == -EPIPE || error == -EINTR)
		return SINK_ENDED;
	message("cannot write the output: %s", strerror(-error));
	return SINK_FAILED;
}

bool sink_close(struct sink *sink)
{
	const bool written = append_close(sink->appender);

	closep(&sink->own_fd);
	buffer_free(&sink->joined);
	free(sink);
	return written;
}
